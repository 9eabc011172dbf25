/** Changing a plugin's state. The event stream brings the outcome. */

import type { PluginOverview } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { plugins } from "../core/events.ts";
import { locale } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";

export type Command = "start" | "stop" | "reload";

type Preferences = Pick<
  PluginOverview,
  "enabled" | "auto_start" | "denied_stores" | "memory_limit_mb" | "approval" | "tool_approvals"
>;

export function usePlugin(id: string): PluginOverview | undefined {
  return useObservable(plugins, (all) => all?.get(id));
}

export function isUp({ status }: PluginOverview): boolean {
  return status === "running" || status === "unresponsive";
}

/** A call to a plugin that is starting waits for it. */
export function takesCalls(plugin: PluginOverview): boolean {
  return isUp(plugin) || plugin.status === "starting";
}

/** The commands that make sense now, the most likely first. */
export function commandsFor(plugin: PluginOverview): Command[] {
  if (isUp(plugin)) return ["stop", "reload"];
  if (plugin.status === "starting") return ["stop"];
  if (!plugin.enabled || plugin.status === "stopping" || plugin.status === "offline") return [];
  return plugin.status === "crashed" ? ["start", "stop"] : ["start"];
}

export function command(id: string, name: Command): Promise<unknown> {
  return orToast(api.post(path`/plugin/${id}/${name}`));
}

let saving: Promise<unknown> = Promise.resolve();

/** Changes are saved one after another, so that each starts from the outcome of the last. */
export function savePreferences(
  id: string,
  change: (plugin: PluginOverview) => Partial<Preferences>,
) {
  const saved = saving.then(async () => {
    const url = path`/api/plugins/${id}/preferences?locale=${locale.value}`;
    const plugin = await api.patch<PluginOverview>(url, change(plugins.value!.get(id)!));
    if (plugin.revision > plugins.value!.get(id)!.revision) {
      plugins.set(new Map(plugins.value).set(id, plugin));
    }
    return plugin;
  });
  return saving = orToast(saved);
}
