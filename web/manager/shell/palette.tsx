/** The command palette: every view, plugin, entry and command, a few keys away. */

import { useEffect, useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Button, EmptyState, Modal } from "../../kit/index.ts";
import { path } from "../core/api.ts";
import { plugins } from "../core/events.ts";
import { matcher } from "../core/format.ts";
import { locale, localized, words } from "../core/i18n.ts";
import { useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { navigate } from "../core/router.tsx";
import type { Entry, Plugin } from "../core/types.ts";
import { entryHref, entryName } from "../entries/entries.tsx";
import { startRun } from "../entries/entry-form.tsx";
import { command, commandsFor, isUp } from "../plugins/control.ts";
import { usePlugins } from "../plugins/identity.tsx";
import { t as pluginWord } from "../plugins/words.ts";
import { Icon, type IconName } from "../ui/icon.tsx";
import { SearchBox } from "../ui/view.tsx";
import { SECTIONS } from "./routes.tsx";
import { common } from "./words.ts";

const MAX_RESULTS = 50;
const SHORTCUT = navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K";

const t = words({
  open: ["Go to…", "移動…", "跳转到…"],
  title: ["Command palette", "コマンドパレット", "命令面板"],
  search: ["Entries, plugins and commands", "エントリー、プラグイン、コマンド", "入口、插件和命令"],
});

type ListedEntry = Pick<Entry, "id" | "name" | "description" | "tool" | "quick_action"> & {
  plugin_id: string;
  needs_arguments: boolean;
};

interface Item {
  icon: IconName;
  title: string;
  note?: string;
  /** More text that finds it. */
  also?: string;
  choose: () => unknown;
}

export function Palette() {
  const [open, setOpen] = useState(false);
  const ready = useObservable(plugins, Boolean);
  useEffect(() => {
    function openOnKey(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setOpen((open) => !open);
    }
    addEventListener("keydown", openOnKey);
    return () => removeEventListener("keydown", openOnKey);
  }, []);
  return (
    <>
      <Button
        tone="default"
        className="palette-button"
        title={t("open")}
        onClick={() => setOpen(true)}
      >
        <Icon name="search" />
        <span>{t("open")}</span>
        <kbd aria-hidden="true">{SHORTCUT}</kbd>
      </Button>
      <Modal
        open={open && ready}
        title={t("title")}
        className="palette"
        onClose={() => setOpen(false)}
      >
        <Search onDone={() => setOpen(false)} />
      </Modal>
    </>
  );
}

function entryItem(entry: ListedEntry, plugin: Plugin): Item {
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

function itemsOf(known: Plugin[], entries: ListedEntry[]): Item[] {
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
    ...known.map(({ id, name }): Item => ({
      icon: "grid",
      title: name,
      note: common("plugin"),
      also: id,
      choose: () => navigate(path`/plugins/${id}`),
    })),
    ...toItems(entries.filter((it) => !it.quick_action)),
    ...known.flatMap((plugin) =>
      commandsFor(plugin).map((name): Item => ({
        icon: name === "start" ? "play" : name,
        title: pluginWord("actOn", { action: pluginWord(name), name: plugin.name }),
        also: plugin.id,
        choose: () => command(plugin.id, name),
      }))
    ),
  ];
}

function Search({ onDone }: { onDone: () => void }) {
  const id = useId();
  const known = usePlugins();
  const { data } = useResource<{ entries: ListedEntry[] }>(
    path`/api/entries?locale=${locale.value}`,
  );
  const items = useMemo(() => itemsOf(known, data?.entries ?? []), [plugins.value, data]);
  const [query, setQuery] = useState("");
  const [position, setPosition] = useState(0);

  const found = useMemo(() => {
    const matches = matcher(query);
    const all = items.filter(({ title, note = "", also = "" }) => matches(title, note, also));
    const { true: byTitle = [], false: others = [] } = Object.groupBy(
      all,
      (it) => `${matches(it.title)}`,
    );
    return [...byTitle, ...others].slice(0, MAX_RESULTS);
  }, [items, query]);
  useLayoutEffect(() => {
    document.getElementById(`${id}-${position}`)?.scrollIntoView({ block: "nearest" });
  }, [position]);

  function choose(item: Item | undefined) {
    if (!item) return;
    onDone();
    item.choose();
  }

  function handleKey(event: KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (move === undefined || event.isComposing) return;
    event.preventDefault();
    if (move) setPosition((position + move + found.length) % found.length || 0);
    else choose(found[position]);
  }

  return (
    <>
      <SearchBox
        label={t("search")}
        type="text"
        role="combobox"
        aria-expanded={found.length > 0}
        aria-controls={id}
        aria-activedescendant={found.length ? `${id}-${position}` : undefined}
        value={query}
        onChange={(text) => {
          setQuery(text);
          setPosition(0);
        }}
        onKeyDown={handleKey}
      />
      {!found.length && <EmptyState title={common("noMatch")} />}
      <div
        id={id}
        class="palette-results"
        role="listbox"
        aria-label={t("title")}
        hidden={!found.length}
      >
        {found.map((item, at) => (
          <div
            key={at}
            id={`${id}-${at}`}
            role="option"
            aria-selected={at === position}
            onClick={() => choose(item)}
            onPointerMove={() => setPosition(at)}
          >
            <Icon name={item.icon} />
            <span class="one-line">{item.title}</span>
            <span class="note one-line">{item.note}</span>
          </div>
        ))}
      </div>
    </>
  );
}
