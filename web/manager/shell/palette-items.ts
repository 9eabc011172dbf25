/** What the command palette offers: every view, plugin, entry and command. */

import { useMemo } from "preact/hooks";
import type { EntryList, ListedEntry, PluginOverview } from "../../replies.ts";
import { path } from "../core/api.ts";
import { plugins } from "../core/events.ts";
import { locale, localized } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { navigate } from "../core/router.tsx";
import { entryHref, entryName } from "../entries/naming.ts";
import { command, commandsFor, isUp } from "../plugins/control.ts";
import { usePlugins } from "../plugins/identity.tsx";
import { t as pluginWord } from "../plugins/words.ts";
import { startRun } from "../runs/run.tsx";
import type { IconName } from "../ui/icon.tsx";
import { common } from "../ui/words.ts";
import { SECTIONS } from "./routes.tsx";

export interface PaletteItem {
  icon: IconName;
  title: string;
  note?: string;
  /** More text that finds it. */
  also?: string;
  choose: () => unknown;
}

function entryItem(entry: ListedEntry, plugin: PluginOverview): PaletteItem {
  const runsAtOnce = entry.quick_action && !entry.needs_arguments && isUp(plugin);
  return {
    icon: entry.quick_action ? "bolt" : "play",
    title: entryName(entry),
    note: plugin.name,
    also: `${plugin.id}.${entry.id} ${localized(entry.description)}`,
    async choose() {
      const runId = runsAtOnce ? await startRun(plugin.id, entry.id) : undefined;
      navigate(entryHref(plugin.id, entry.id, runId));
    },
  };
}

function itemsOf(known: PluginOverview[], entries: ListedEntry[]): PaletteItem[] {
  const toItems = (some: ListedEntry[]) =>
    some.flatMap((entry) => {
      const plugin = plugins.value!.get(entry.plugin_id);
      return plugin ? [entryItem(entry, plugin)] : [];
    });
  const priority = (entry: ListedEntry) => entry.quick_action!.priority ?? 0;
  return [
    ...toItems(entries.filter((it) => it.quick_action).sort((a, b) => priority(b) - priority(a))),
    ...SECTIONS.map(({ id, icon, href }) => ({
      icon,
      title: common(id),
      choose: () => navigate(href),
    })),
    ...known.map(({ id, name }): PaletteItem => ({
      icon: "grid",
      title: name,
      note: common("plugin"),
      also: id,
      choose: () => navigate(path`/plugins/${id}`),
    })),
    ...toItems(entries.filter((it) => !it.quick_action)),
    ...known.flatMap((plugin) =>
      commandsFor(plugin).map((name): PaletteItem => ({
        icon: name === "start" ? "play" : name,
        title: pluginWord("actOn", { action: pluginWord(name), name: plugin.name }),
        also: plugin.id,
        choose: () => command(plugin.id, name),
      }))
    ),
  ];
}

export function usePaletteItems(): PaletteItem[] {
  const known = usePlugins();
  const { data } = useResource<EntryList>(
    path`/api/entries?locale=${locale.value}`,
    plugins.value,
  );
  return useMemo(() => itemsOf(known, data?.entries ?? []), [plugins.value, data]);
}
