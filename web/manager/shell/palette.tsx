import { useEffect, useId, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Button, EmptyState, Modal } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { plugins } from "../core/events.ts";
import { useObservable } from "../core/observable.ts";
import { matcher, SearchBox } from "../ui/filters.tsx";
import { Icon } from "../ui/icon.tsx";
import { common } from "../ui/words.ts";
import { type PaletteItem, usePaletteItems } from "./palette-items.ts";

const MAX_RESULTS = 50;
const SHORTCUT = navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K";

const t = words({
  open: ["Go to…", "移動…", "跳转到…"],
  title: ["Command palette", "コマンドパレット", "命令面板"],
  search: ["Entries, plugins and commands", "エントリー、プラグイン、コマンド", "入口、插件和命令"],
});

export function Palette() {
  const [open, setOpen] = useState(false);
  const ready = useObservable(plugins, Boolean);
  useEffect(() => {
    function openOnKey(event: KeyboardEvent) {
      if (!(event.ctrlKey || event.metaKey) || event.shiftKey || !/^k$/i.test(event.key)) return;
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

function Search({ onDone }: { onDone: () => void }) {
  const id = useId();
  const items = usePaletteItems();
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

  function choose(item: PaletteItem | undefined) {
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
          <Button
            key={at}
            tone="default"
            look="ghost"
            className="palette-option"
            tabIndex={-1}
            id={`${id}-${at}`}
            role="option"
            aria-selected={at === position}
            onClick={() => choose(item)}
            onPointerMove={() => setPosition(at)}
          >
            <Icon name={item.icon} />
            <span class="one-line">{item.title}</span>
            <span class="note one-line">{item.note}</span>
          </Button>
        ))}
      </div>
    </>
  );
}
