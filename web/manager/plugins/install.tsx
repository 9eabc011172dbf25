/** The dialog that shows what a package would change, and then installs it. */

import { useEffect, useState } from "preact/hooks";
import { Alert, Button, Modal, Progress, Stack, Text, useAsync } from "../../kit/index.ts";
import { word, words } from "../../kit/words.ts";
import type { InstallStage, PlannedInstall } from "../../replies.ts";
import { PlannedRights } from "../access/right-label.tsx";
import { BriefRights } from "../access/right-switches.tsx";
import { t as accessWords } from "../access/words.ts";
import { path } from "../core/api.ts";
import { hostInfo } from "../core/events.ts";
import { localized } from "../core/i18n.ts";
import { navigate } from "../core/router.tsx";
import { explain } from "../messages/explain.ts";
import { Problem, Warnings } from "../ui/output.tsx";
import { command } from "./control.ts";
import * as requests from "./install-requests.ts";
import type { Offer } from "./install-requests.ts";
import { t as pluginWord } from "./words.ts";

const t = words({
  title: ["Install {name}", "{name} のインストール", "安装 {name}"],
  reading: ["Reading the package…", "パッケージを読み込み中…", "正在读取插件包…"],
  installing: ["Installing…", "インストール中…", "正在安装…"],
  install: ["Install", "インストール", "安装"],
  upgrade: ["Upgrade", "アップグレード", "升级"],
  reinstall: ["Reinstall", "再インストール", "重新安装"],
  downgrade: ["Downgrade", "ダウングレード", "降级"],
  blocked: ["Blocked", "インストール不可", "无法安装"],
  libraries: ["Libraries: {names}", "ライブラリ: {names}", "依赖库：{names}"],
  installed: [
    "{id} {version} is installed",
    "{id} {version} をインストールしました",
    "已安装 {id} {version}",
  ],
  from: ["From {source}", "入手元: {source}", "来源：{source}"],
  replace: ["Replace", "置き換える", "替换"],
});

export function InstallDialog({ offer, onClose }: { offer: Offer; onClose: () => void }) {
  const [stage, setStage] = useState<InstallStage>({});
  const [isBusy, setBusy] = useState(false);
  const [closing] = useState(() => new AbortController());
  const plan = useAsync(() => requests.plan(offer, setStage, closing.signal));
  useEffect(() => () => closing.abort(), []);
  const { installed, error } = stage;
  const steps = plan.data?.plugins ?? [];
  const toStart = installed?.filter(({ restarted }) => !restarted) ?? [];
  const origin = plan.data?.origin;

  async function begin() {
    setBusy(true);
    setStage({});
    setStage(
      await requests.install(offer, plan.data!, setStage).catch((
        { message, code = "", phrase = null },
      ) => ({ error: { code, message, phrase, traceback: "", sha256: null } })),
    );
    setBusy(false);
  }

  function start() {
    for (const { plugin_id } of toStart) command(plugin_id, "start");
    navigate(toStart.length === 1 ? path`/plugins/${toStart[0]!.plugin_id}` : "/");
    onClose();
  }

  const footer = (
    <>
      <Button tone="default" disabled={isBusy} onClick={onClose}>
        {word(installed || plan.error ? "close" : "cancel")}
      </Button>
      {toStart.length > 0 && <Button look="solid" onClick={start}>{pluginWord("start")}</Button>}
      {!installed && plan.data && !steps.some(({ reason }) => reason) && (
        <Button look="solid" disabled={isBusy} onClick={begin}>
          {t(steps.length > 1 ? "install" : steps[0]!.takes_over ? "replace" : steps[0]!.action)}
        </Button>
      )}
    </>
  );
  return (
    <Modal
      open
      title={t("title", { name: offer.name })}
      footer={footer}
      closeOnBackdrop={false}
      onClose={isBusy ? undefined : onClose}
    >
      {plan.loading && <StageProgress stage={stage} otherwise={t("reading")} />}
      {plan.error && (
        <Problem error={plan.error}>
          <Button tone="default" size="sm" onClick={plan.reload}>{word("retry")}</Button>
        </Problem>
      )}
      {installed
        ? installed.map(({ plugin_id: id, version, notes, phrases }) => (
          <Stack key={id}>
            <strong role="status">{t("installed", { id, version })}</strong>
            <Warnings of={notes} phrases={phrases} />
            <BriefRights id={id} />
          </Stack>
        ))
        : plan.data && (
          <>
            {steps.map((step) => <PlannedStep key={step.plugin_id} step={step} />)}
            {origin && origin.kind !== "file" && (
              <p class="note package-origin">
                {t("from", { source: origin.source })}
                <br />SHA-256 {origin.sha256}
              </p>
            )}
            <Alert tone={hostInfo.value!.confinement === "sandboxed" ? "info" : "warning"}>
              {accessWords(`${hostInfo.value!.confinement}About`)}
            </Alert>
          </>
        )}
      {isBusy && <StageProgress stage={stage} otherwise={t("installing")} />}
      {error && <Problem {...error} />}
    </Modal>
  );
}

/** A download has its own words and a percentage. Other lines, such as uv's, are a note. */
function StageProgress({ stage, otherwise }: { stage: InstallStage; otherwise: string }) {
  const { progress = "", phrase } = stage;
  const { text, detail } = explain({ message: progress, phrase });
  const percent = phrase?.values.percent;
  if (phrase?.key === "downloading") {
    return <Progress label={text} value={percent === undefined ? undefined : Number(percent)} />;
  }
  return (
    <>
      <Progress label={otherwise} />
      {text && phrase?.key !== "downloaded" && (
        <p class="note package-origin" lang={detail ? undefined : "en"}>{text}</p>
      )}
    </>
  );
}

function PlannedStep({ step }: { step: PlannedInstall }) {
  const versions = [step.current_version, step.version].filter(Boolean).join(" → ");
  // Its translations are not loaded until it is installed.
  const shown = (text: unknown) => Object(text).$i18n ? Object(text).default : localized(text);
  return (
    <Stack gap={4}>
      <div>
        <strong>{shown(step.name) || step.plugin_id}</strong> <span class="note">{versions}</span>
      </div>
      <Text className="text-muted">{shown(step.description)}</Text>
      {step.libraries.length > 0 && (
        <p class="note">{t("libraries", { names: step.libraries.join(", ") })}</p>
      )}
      <PlannedRights {...step} />
      <Warnings of={step.warnings} phrases={step.phrases} />
      {step.reason && (
        <Problem title={t("blocked")} message={step.reason} phrase={step.phrases[step.reason]} />
      )}
    </Stack>
  );
}
