/** Where installed plugins came from, and their updates. Only a check contacts their sources. */

import { Button, type ButtonProps, showToast } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import type { Origin, PluginOrigin, PluginOrigins } from "../../replies.ts";
import { api, orToast } from "../core/api.ts";
import { pluginName, plugins } from "../core/events.ts";
import { Observable, useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { errorText } from "../messages/explain.ts";
import { offer } from "../plugins/installer.tsx";
import { Icon } from "../ui/icon.tsx";
import { t } from "./words.ts";

const checksMade = new Observable(0);

/** By plugin id. */
export function useOrigins(): Map<string, PluginOrigin> {
  const installed = [...useObservable(plugins)!.values()].filter((it) => it.installed);
  const revision = [useObservable(checksMade), ...installed.map((it) => it.revision)].join();
  const url = installed.length ? "/api/origins" : undefined;
  const { data } = useResource<PluginOrigins>(url, revision);
  return new Map(data?.plugins.map((it) => [it.plugin_id, it]));
}

export async function checkForUpdates(kind?: Origin["kind"]): Promise<PluginOrigin[]> {
  const reply = await api.post<PluginOrigins>(`/api/updates/check${kind ? `?kind=${kind}` : ""}`);
  checksMade.set(checksMade.value + 1);
  return reply.plugins;
}

export function CheckButton() {
  const [check, isBusy] = useSingleAction(async () => {
    const checked = await orToast(checkForUpdates());
    if (!checked) return;
    const failed = checked.filter(({ problem }) => problem);
    const count = checked.filter(({ update, problem }) => update && !problem).length;
    for (const { plugin_id, problem } of failed) {
      const text = t("unchecked", { name: pluginName(plugin_id), cause: errorText(problem) });
      showToast(text, { tone: "danger", timeout: 8000 });
    }
    if (count) showToast(t("found", { count }));
    else if (!failed.length) showToast(t("upToDate"), "success");
  });

  return (
    <Button tone="default" disabled={isBusy} onClick={check}>
      <Icon name="reload" />
      {t(isBusy ? "checking" : "check")}
    </Button>
  );
}

export function UpdateButton(
  { id, name, to, ...button }: ButtonProps & { id: string; name: string; to: string },
) {
  const version = /^[0-9a-f]{40,}$/.test(to) ? to.slice(0, 7) : to.slice(0, 24);
  return (
    <Button {...button} onClick={() => offer({ name, update: id })}>
      <Icon name="download" />
      {t("update", { version })}
    </Button>
  );
}

/** Rows for a `KeyValue`. */
export function originFacts(origin?: Origin | null) {
  const values = [origin?.source, origin?.revision, origin?.sha256];
  return [t("source"), t("revision"), "SHA-256"].map((label, at) => (
    { label, value: values[at] && <code>{values[at]}</code> }
  ));
}
