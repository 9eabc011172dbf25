/** The bridge to N.E.K.O: its package, and whether N.E.K.O is connected. */

import { useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { Alert, Button, Card, Inline, KeyValue, StatusBadge } from "../../kit/index.ts";
import type { BridgeStatus } from "../../replies.ts";
import { request } from "../../surface/request.ts";
import { api, orToast, path } from "../core/api.ts";
import { usePolled } from "../core/resource.ts";
import { consequence, t } from "./words.ts";

const NEKO_PORT = "48916";
const TONES = { connected: "success", waiting: "warning", off: "default" } as const;

export function BridgeCard() {
  const { data: status, error, reload } = usePolled<BridgeStatus>("/api/bridge");
  const [downloadedToken, setDownloadedToken] = useState<string>();

  async function unpair(token: string) {
    const question = { title: t("unpair"), message: t("unpairEffect", { token }) };
    if (!await askToConfirm({ ...question, tone: "danger", confirmLabel: t("unpair") })) return;
    await orToast(api.delete(path`/api/tokens/${token}`));
    if (token === downloadedToken) setDownloadedToken(undefined);
    await reload();
  }

  const known = error ? undefined : status;
  const token = known?.token;
  const badge = known && <StatusBadge tone={TONES[known.state]}>{t(known.state)}</StatusBadge>;
  return (
    <Card title={t("title")} actions={badge}>
      {known && known.state !== "off" ? <Connection status={known} /> : <p>{t("about")}</p>}
      {location.port === NEKO_PORT && downloadedToken && <Alert>{t("samePort")}</Alert>}
      {downloadedToken && <Alert tone="warning">{t("secret", { token: downloadedToken })}</Alert>}
      <Inline>
        <Button onClick={() => orToast(download().then(setDownloadedToken))}>
          {t("download")}
        </Button>
        {token && <Button tone="danger" onClick={() => unpair(token)}>{t("unpair")}</Button>}
      </Inline>
    </Card>
  );
}

function Connection({ status }: { status: BridgeStatus }) {
  const isWaiting = status.state === "waiting";
  return (
    <>
      {isWaiting && <p>{t("holding")}</p>}
      <KeyValue
        items={[
          isWaiting
            ? { label: t("held"), value: status.held }
            : { label: t("offers"), value: status.offers },
          { label: t("token"), value: status.token },
        ]}
      />
      {status.missing.length > 0 && (
        <Alert>
          {t("lacks")}
          <ul>{status.missing.map((each) => <li key={each}>{consequence(each)}</li>)}</ul>
        </Alert>
      )}
    </>
  );
}

/** Resolves to the name of the token in the package. */
async function download(): Promise<string> {
  const reply = await request("POST", "/api/bridge-packages", { url: location.origin });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await reply.blob());
  link.download = "nekohost_bridge.neko-plugin";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return reply.headers.get("X-Token-Name") ?? "";
}
