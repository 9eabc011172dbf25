import { classes } from "../../kit/common.ts";
import { Button, type ButtonProps } from "../../kit/index.ts";

const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";

/** Strokes on a grid of 24. */
const PATHS = {
  bell: "M6 10a6 6 0 0 1 12 0v4l2 3H4l2-3zM10 20.5h4",
  bolt: "M13 3 5 13.5h6L10.5 21 19 10h-6z",
  book:
    "M12 6.5C10 5 7 4.5 3.5 5v13.5c3.5-.5 6.5 0 8.5 1.5 2-1.5 5-2 8.5-1.5V5C17 4.5 14 5 12 6.5V20",
  bus: "M4 8h15m-4-4 4 4-4 4M20 16H5m4-4-4 4 4 4",
  chart: "M3 13h4l3-8 4 14 3-6h4",
  chat: "M6 5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4 3.5V17H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2",
  check: "m5 12.5 4.5 4.5L19 7",
  clock: `${CIRCLE}M12 7.5V12l3 2`,
  close: "m6 6 12 12M18 6 6 18",
  compass: `${CIRCLE}M15.5 8.5l-2 5-5 2 2-5z`,
  copy: "M9 9h11v11H9zM5.5 15H4V4h11v1.5",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14",
  grid: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM16.75 13.5V20M13.5 16.75H20",
  lines: "M4 6h16M4 10h10M4 14h16M4 18h7",
  menu: "M4 7h16M4 12h16M4 17h16",
  more: "M5 11.5v1h1v-1zM11.5 11.5v1h1v-1zM18 11.5v1h1v-1z",
  play: "M7 5v14l12-7z",
  plug: "M9 3v5m6-5v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  plus: "M12 5v14M5 12h14",
  reload: "M19.5 13a7.5 7.5 0 1 1-2-6L20 9.5M20 4.5v5h-5",
  search: "M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M16 16l4 4",
  shield: "M12 3 5 6v6c0 4.5 3 7.5 7 9 4-1.5 7-4.5 7-9V6zM9 12l2.2 2.2L15 10",
  sliders: "M4 7h9m4 0h3M4 17h3m4 0h9M13 4.5h4v5h-4zM7 14.5h4v5H7z",
  stop: "M6.5 6.5h11v11h-11z",
  upload: "M12 16V5M7.5 9.5 12 5l4.5 4.5M5 20h14",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" data-name={name} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(
  { icon, label, className, ...button }: ButtonProps & { icon: IconName; label: string },
) {
  return (
    <Button
      tone="default"
      look="ghost"
      className={classes("icon-button", className)}
      aria-label={label}
      title={label}
      {...button}
    >
      <Icon name={icon} />
    </Button>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <path d="M3 3l6 4h6l6-4v11c0 4.5-4 7-9 7s-9-2.5-9-7zM7.5 12v3h2v-3zm7 0v3h2v-3z" />
    </svg>
  );
}
