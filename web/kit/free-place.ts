/** Keeping a floating box off the page's controls. */

const CONTROLS =
  "a[href], button, input, select, textarea, summary, iframe, audio, video, [role=switch]";
const MARGIN = 16;
const STEP = 12;

interface Place {
  left: number;
  top: number;
}

/** The controls in sight. While a dialog is open, only its own can be used. */
function controlBoxes(): DOMRect[] {
  const scope = [...document.querySelectorAll(":modal")].at(-1) ?? document;
  return [...scope.querySelectorAll(CONTROLS)]
    .map((control) => control.getBoundingClientRect())
    .filter(({ width, top, bottom }) => width && bottom > 0 && top < innerHeight);
}

/** From the bottom upwards: on the right, then in the middle, then on the left. */
function* places({ width, height }: DOMRect): Generator<Place> {
  const right = document.documentElement.clientWidth - MARGIN - width;
  for (const left of [right, (right + MARGIN) / 2, MARGIN]) {
    for (let top = innerHeight - MARGIN - height; top >= 0; top -= STEP) yield { left, top };
  }
}

/** Moves a fixed element to the first place where it covers no control, or else the least. */
export function moveOffControls(element: HTMLElement): void {
  const box = element.getBoundingClientRect();
  const controls = controlBoxes();
  // Each control counts by the share of it that is hidden, so a button matters more than a frame.
  const covered = ({ left, top }: Place) =>
    controls.reduce((sum, control) => {
      const width = Math.min(left + box.width, control.right) - Math.max(left, control.left);
      const height = Math.min(top + box.height, control.bottom) - Math.max(top, control.top);
      return width > 0 && height > 0
        ? sum + width * height / (control.width * control.height)
        : sum;
    }, 0);

  let best = { left: MARGIN, top: 0 };
  let least = Infinity;
  for (const place of places(box)) {
    const amount = covered(place);
    if (amount < least) [best, least] = [place, amount];
    if (!least) break;
  }
  element.style.inset = `${best.top}px auto auto ${best.left}px`;
}
