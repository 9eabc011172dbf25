/** The MCP servers that run as plugins. */

import { useLayoutEffect, useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { Button, Card, EmptyState, Inline, StatusBadge } from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { McpServer, McpServerList, McpSignIn } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { discardDrafts, useDraft } from "../core/drafts.ts";
import { plugins } from "../core/events.ts";
import { useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { useQueryParameter } from "../core/router.tsx";
import type { HostMessage } from "../messages/explain.ts";
import { command, usePlugin } from "../plugins/control.ts";
import { PluginBadge, PluginLink } from "../plugins/identity.tsx";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/output.tsx";
import { Loaded, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { ServerForm } from "./server-form.tsx";
import { t } from "./words.ts";

const SERVERS = "/api/mcp-servers";

export function McpServersView() {
  const list = useResource<McpServerList>(SERVERS, useObservable(plugins));
  const [isAdding, setAdding] = useDraft<boolean>(["new mcp server"], () => false);
  const add = (
    <Button look="solid" disabled={!list.data} onClick={() => setAdding(true)}>
      <Icon name="plus" />
      {t("add")}
    </Button>
  );
  return (
    <View title={common("mcp-servers")} subtitle={t("about")} actions={add}>
      <div class="neko-stack narrow">
        <FailedSignIn />
        <Loaded from={list}>
          {({ servers, file }) => (
            <>
              {isAdding && (
                <Card title={t("add")}>
                  <ServerForm
                    takenNames={servers.map(({ name }) => name)}
                    onClose={() => list.reload().then(() => setAdding(undefined))}
                  />
                </Card>
              )}
              {!servers.length && !isAdding && <EmptyState title={t("none")} />}
              {servers.map((it) => <ServerCard key={it.name} server={it} reload={list.reload} />)}
              <p class="note mcp-file">{t("file", { file })}</p>
            </>
          )}
        </Loaded>
        <Inline>
          <SmallButton
            label={t("reload")}
            onClick={() => orToast(api.post(`${SERVERS}/reload`)).then(list.reload)}
          />
        </Inline>
      </div>
    </View>
  );
}

/** The host sends the browser back here from a sign-in, with its `state`. */
function FailedSignIn() {
  const [state, setState] = useQueryParameter("sign_in");
  const [error, setError] = useState<unknown>();
  useLayoutEffect(() => {
    if (!state) return;
    setState("");
    api.get(path`/api/mcp-sign-ins?state=${state}`).catch(setError);
  }, []);
  return error ? <Problem error={error} /> : null;
}

function ServerCard({ server, reload }: { server: McpServer; reload: () => Promise<void> }) {
  const { name, entry, sign_in } = server;
  const plugin = usePlugin(server.plugin_id ?? "");
  const [isEdited, setEdited] = useDraft<boolean>(["edited mcp server", name], () => false);
  const [error, setError] = useState<unknown>();
  const signInRoute = path`/api/mcp-sign-ins/${name}`;
  const hasFailed = plugin?.problem && plugin.status !== "starting" && sign_in !== "needed";

  function attempt(work: Promise<unknown>) {
    setError(undefined);
    return work.catch(setError).then(reload);
  }

  async function signIn() {
    location.assign((await api.post<McpSignIn>(signInRoute, { from_manager: true })).url);
  }

  async function remove() {
    const question = { title: common("removeNamed", { name }), message: t("removeEffect") };
    if (!await askToConfirm({ ...question, confirmLabel: common("remove"), tone: "danger" })) {
      return;
    }
    await attempt(api.delete(path`/api/mcp-servers/${name}`));
    discardDrafts(["mcp server", name]);
    setEdited(undefined);
  }

  return (
    <article class="neko-card mcp-server" aria-label={name}>
      <header>
        <div class="min-w-0">
          <h2 class="neko-card-title one-line">{plugin ? <PluginLink id={plugin.id} /> : name}</h2>
          <div class="note one-line">
            {entry.command ? [entry.command, ...entry.args ?? []].join(" ") : entry.url}
          </div>
        </div>
        {sign_in === "done" && <StatusBadge tone="info" label={t("signedIn")} />}
        {!plugin
          ? <StatusBadge tone="default" label={t(entry.disabled ? "off" : "notLoaded")} />
          : sign_in === "needed"
          ? <StatusBadge tone="warning" label={t("needsSignIn")} />
          : <PluginBadge plugin={plugin} />}
      </header>
      {hasFailed && <Problem {...causeOf(plugin.problem!)} />}
      {!!error && <Problem error={error} />}
      {isEdited
        ? (
          <ServerForm
            saved={server}
            takenNames={[]}
            onClose={() => reload().then(() => setEdited(undefined))}
          />
        )
        : (
          <Inline gap={8}>
            {(sign_in === "needed" || (sign_in === "possible" && entry.oauth?.clientId)) && (
              <Button
                look="solid"
                size="sm"
                onClick={() => attempt(signIn())}
              >
                {t("signIn")}
              </Button>
            )}
            {hasFailed && (
              <SmallButton
                label={word("retry")}
                onClick={() => command(plugin.id, "start")}
              />
            )}
            <SmallButton label={common("edit")} onClick={() => setEdited(true)} />
            {sign_in === "done" && (
              <SmallButton
                label={t("signOut")}
                onClick={() => attempt(api.delete(signInRoute))}
              />
            )}
            <SmallButton label={common("remove")} onClick={remove} />
          </Inline>
        )}
    </article>
  );
}

/** That it was the plugin's `startup` that failed tells nothing here. */
function causeOf({ message, code, phrase }: HostMessage): HostMessage {
  const cause = phrase?.key === "step_failed" && phrase.values.cause;
  return { message, code, phrase: cause && typeof cause === "object" ? cause : phrase };
}

function SmallButton({ label, onClick }: { label: string; onClick: () => unknown }) {
  return <Button tone="default" size="sm" onClick={onClick}>{label}</Button>;
}
