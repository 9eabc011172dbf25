/**
 * The guard against a double action.
 *
 * Once a `Button` is pressed, the rest of that gesture is dropped wherever it lands: by the second
 * click the work may be over, and another button or a dialog may be under the pointer.
 */

import { useRef, useState } from "preact/hooks";

let pressedButton = false;

function drop(event: Event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onPointer(event: MouseEvent) {
  if (event.detail > 1) return pressedButton && drop(event);
  const button = (event.target as Element).closest?.(".neko-button:not([data-repeatable])");
  // A click that a button's handler makes, as on a file input, does not end the gesture.
  if (event.isTrusted) pressedButton = event.type === "click" && !!button;
}

function onKey(event: KeyboardEvent) {
  if (!event.repeat) pressedButton = false;
  else if (pressedButton && event.key === "Enter") drop(event);
}

addEventListener("mousedown", onPointer, true);
addEventListener("click", onPointer, true);
addEventListener("keydown", onKey, true);

/** `work`, made to do nothing while an earlier call of it is under way, and whether one is. */
export function useSingleAction<Args extends unknown[]>(work: (...args: Args) => unknown) {
  const isBusy = useRef(false);
  const [, rerender] = useState({});
  async function run(...args: Args): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    rerender({});
    try {
      await work(...args);
    } finally {
      isBusy.current = false;
      rerender({});
    }
  }
  return [run, isBusy.current] as const;
}
