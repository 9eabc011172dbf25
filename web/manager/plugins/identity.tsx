/** How a plugin is shown wherever it is mentioned. */

import { Select, StatusBadge, type Tone } from "../../kit/index.ts";
import type { PluginOverview, Status } from "../../replies.ts";
import { t as accessWords } from "../access/words.ts";
import { path } from "../core/api.ts";
import { plugins } from "../core/events.ts";
import { locale } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";
import { Link } from "../core/router.tsx";
import { common } from "../ui/words.ts";
import { usePlugin } from "./control.ts";
import { t } from "./words.ts";

const TONES: Record<Status, Tone> = {
  stopped: "default",
  starting: "info",
  running: "success",
  unresponsive: "warning",
  stopping: "info",
  load_failed: "danger",
  start_failed: "danger",
  crashed: "danger",
  offline: "warning",
};

/** Every plugin, by name. */
export function usePlugins(): PluginOverview[] {
  const { compare } = new Intl.Collator(locale.value, { numeric: true });
  return [...useObservable(plugins)!.values()].sort((a, b) => compare(a.name, b.name));
}

export function Avatar({ plugin }: { plugin: Pick<PluginOverview, "id" | "name"> }) {
  const hue = [...plugin.id].reduce((sum, letter) => (sum * 37 + letter.charCodeAt(0)) % 360, 0);
  const initial = plugin.name.match(/[\p{L}\p{N}]/u)?.[0]?.toUpperCase();
  return <span class="avatar" style={{ "--hue": hue }} data-initial={initial} aria-hidden="true" />;
}

export function PluginBadge({ plugin }: { plugin: PluginOverview }) {
  const { status, enabled, problem, failed_upgrade } = plugin;
  if (status === "running" && problem) return <StatusBadge tone="warning" label={t("degraded")} />;
  if (status === "running" && plugin.asks_for_rights) {
    return <StatusBadge tone="warning" label={accessWords("waiting")} />;
  }
  const label = t(status === "stopped" && !enabled ? "disabled" : status);
  const tone = status === "running" && failed_upgrade ? "warning" : TONES[status];
  return <StatusBadge tone={tone} label={label} />;
}

export function NodeTag({ plugin: { node } }: { plugin: PluginOverview }) {
  return node ? <span class="tag">{t("node", { node })}</span> : null;
}

export function PluginLink({ id, tab }: { id: string; tab?: string }) {
  const plugin = usePlugin(id);
  if (!plugin) return <>{id}</>;
  const href = path`/plugins/${id}` + (tab ? `/${tab}` : "");
  return <Link class="plain-link" href={href}>{plugin.name}</Link>;
}

/** Picks a plugin's id, or "" for all. */
export function PluginFilter(props: { value: string; onChange: (id: string) => void }) {
  const options = usePlugins().map(({ id, name }) => ({ value: id, label: name }));
  return (
    <Select
      aria-label={common("plugin")}
      options={[{ value: "", label: common("allPlugins") }, ...options]}
      {...props}
    />
  );
}
