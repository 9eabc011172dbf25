import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { type BaseProps, classes } from "../common.ts";
import { useLocalState } from "./state.ts";

export interface TabItem {
  id?: string;
  label?: ComponentChildren;
  title?: ComponentChildren;
  content?: ComponentChildren;
}

export interface TabsProps extends BaseProps {
  /** The selection lives in the local state `tabs:<id>`. */
  id?: string;
  items?: TabItem[] | null;
  /** The tab selected at first. */
  activeId?: string;
  onChange?: (id: string, index: number) => void;
}

/** Children, if any, are shown in place of the selected item's `content`. */
export function Tabs({ id, activeId, onChange, className, children, ...props }: TabsProps) {
  const items = props.items ?? [];
  const prefix = useId();
  const [chosen, setChosen] = useLocalState(`tabs:${id ?? "default"}`, activeId);
  const ids = items.map((item, index) => item.id ?? String(index));
  const active = Math.max(0, ids.indexOf(chosen!));

  function select(index: number) {
    setChosen(ids[index]);
    onChange?.(ids[index]!, index);
  }

  function moveWithKeys(event: KeyboardEvent) {
    const moves = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: -1 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const index = (moves[event.key as keyof typeof moves] + ids.length) % ids.length;
    select(index);
    document.getElementById(`${prefix}-${index}`)?.focus();
  }

  return (
    <div class={classes("neko-tabs", className)}>
      <div class="neko-tab-list" role="tablist" onKeyDown={moveWithKeys}>
        {items.map((item, index) => (
          <button
            key={ids[index]}
            id={`${prefix}-${index}`}
            type="button"
            role="tab"
            class={classes("neko-tab-button", index === active && "is-active")}
            aria-selected={index === active}
            aria-controls={prefix}
            tabIndex={index === active ? 0 : -1}
            onClick={() => select(index)}
          >
            {item.label ?? item.title ?? item.id}
          </button>
        ))}
      </div>
      <div
        key={children ? undefined : ids[active]}
        id={prefix}
        class="neko-tab-panel"
        role="tabpanel"
        aria-labelledby={`${prefix}-${active}`}
      >
        {children ?? items[active]?.content}
      </div>
    </div>
  );
}
