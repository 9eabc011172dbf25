import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, type ButtonProps } from "../../kit/index.ts";
import { IconButton } from "./icon.tsx";

/** `children` are rendered only while the menu is open. */
export function Menu({ label, children }: { label: string; children: ComponentChildren }) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);

  // It opens from its button towards the middle of the window, where there is room.
  function place({ currentTarget }: { currentTarget: Element }) {
    const { top, bottom, right } = currentTarget.getBoundingClientRect();
    const upwards = top > innerHeight * 0.6;
    const [above, below] = upwards ? ["auto", `${innerHeight - top}px`] : [`${bottom}px`, "auto"];
    menu.current!.style.inset = `${above} ${innerWidth - Math.max(right, 220)}px ${below} auto`;
  }

  function moveFocus(by: number) {
    const items = [...menu.current!.querySelectorAll<HTMLElement>("button:enabled")];
    items.at((items.indexOf(document.activeElement as HTMLElement) + by) % items.length)?.focus();
  }
  useLayoutEffect(() => void (open && moveFocus(1)), [open]);

  function moveWithKeys(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    moveFocus(event.key === "ArrowDown" ? 1 : -1);
  }

  return (
    <>
      <IconButton
        icon="more"
        label={label}
        aria-haspopup="menu"
        popovertarget={id}
        onClick={place}
      />
      <div
        id={id}
        ref={menu}
        class="menu"
        popover="auto"
        role="menu"
        aria-label={label}
        onToggle={(event) => setOpen(event.newState === "open")}
        onClick={() => menu.current?.hidePopover()}
        onKeyDown={moveWithKeys}
      >
        {open && children}
      </div>
    </>
  );
}

export function MenuItem(props: ButtonProps) {
  return <Button tone="default" look="ghost" role="menuitem" {...props} />;
}
