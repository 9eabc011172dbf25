import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { type BaseProps, classes, px, type Size } from "./common.ts";
import { type FollowProps, useScrollToBottom } from "./hooks.ts";

type Titled = BaseProps & { title?: ComponentChildren };

export function Page(
  { title, subtitle, className, children }: Titled & { subtitle?: ComponentChildren },
) {
  return (
    <div class={classes("neko-page", className)}>
      {(title || subtitle) && (
        <header class="neko-page-header">
          {title && <h1 class="neko-page-title">{title}</h1>}
          {subtitle && <p class="neko-page-subtitle">{subtitle}</p>}
        </header>
      )}
      {children}
    </div>
  );
}

/** `actions` sit at the end of the title's row. */
export function Card(
  { title, actions, className, children }: Titled & { actions?: ComponentChildren },
) {
  return (
    <section class={classes("neko-card", className)}>
      {(title || actions) && (
        <div class="neko-card-header">
          {title && <h2 class="neko-card-title">{title}</h2>}
          {actions}
        </div>
      )}
      <div class="neko-card-body">{children}</div>
    </section>
  );
}

export function Section({ className, children }: BaseProps) {
  return <section class={classes("neko-section", className)}>{children}</section>;
}

export function Divider({ className }: BaseProps) {
  return <hr class={classes("neko-divider", className)} />;
}

export function Toolbar({ className, children }: BaseProps) {
  return <div class={classes("neko-toolbar", className)}>{children}</div>;
}

export function ToolbarGroup({ className, children }: BaseProps) {
  return <div class={classes("neko-toolbar-group", className)}>{children}</div>;
}

type Spaced = BaseProps & { gap?: Size };

export function Stack({ gap, className, children }: Spaced) {
  return <div class={classes("neko-stack", className)} style={{ gap: px(gap) }}>{children}</div>;
}

/** Equal columns; fewer of them where they would get too narrow. */
export function Grid({ cols = 2, gap = 12, className, children }: Spaced & { cols?: number }) {
  const style = { "--cols": cols, "--gap": px(gap) };
  return <div class={classes("neko-grid", className)} style={style}>{children}</div>;
}

export interface InlineProps extends Spaced {
  align?: string;
  justify?: string;
  wrap?: boolean;
}

export function Inline({ gap, align, justify, wrap = true, className, children }: InlineProps) {
  const style = {
    gap: px(gap),
    alignItems: align,
    justifyContent: justify === "between" ? "space-between" : justify,
    flexWrap: wrap ? undefined : "nowrap",
  };
  return <div class={classes("neko-inline", className)} style={style}>{children}</div>;
}

export interface ContainerProps extends BaseProps {
  maxWidth?: Size;
  width?: Size;
  padding?: Size;
}

export function Container({ maxWidth, width, padding, className, children }: ContainerProps) {
  const style = { maxWidth: px(maxWidth ?? width), padding: px(padding) };
  return <div class={classes("neko-container", className)} style={style}>{children}</div>;
}

export interface ColumnsProps extends Spaced {
  cols?: number;
  columns?: number;
  minWidth?: Size;
  minColumnWidth?: Size;
  /** Fit as many columns as the minimum width allows. */
  fluid?: boolean;
}

export function Columns(props: ColumnsProps) {
  const style = {
    "--cols": props.fluid ? 99 : props.cols ?? props.columns ?? 2,
    "--gap": px(props.gap ?? 12),
    "--min-column": px(props.minWidth ?? props.minColumnWidth ?? 220),
  };
  return <div class={classes("neko-columns", props.className)} style={style}>{props.children}</div>;
}

export interface SplitProps extends Spaced {
  direction?: "horizontal" | "vertical";
  /** A CSS grid template, such as `"2fr 1fr"`. */
  ratio?: string;
  template?: string;
  align?: string;
}

export function Split({ direction = "horizontal", ...props }: SplitProps) {
  const style = {
    "--template": props.ratio ?? props.template,
    gap: px(props.gap),
    alignItems: props.align,
  };
  return (
    <div class={classes("neko-split", props.className)} data-direction={direction} style={style}>
      {props.children}
    </div>
  );
}

export interface ScrollAreaProps extends BaseProps, FollowProps {
  axis?: "x" | "y" | "both";
  height?: Size;
  minHeight?: Size;
  maxHeight?: Size;
  padding?: Size;
}

export function ScrollArea({ axis = "y", autoScroll = false, ...props }: ScrollAreaProps) {
  const area = useRef<HTMLDivElement>(null);
  useScrollToBottom(area, props.deps, { enabled: autoScroll, behavior: props.scrollBehavior });
  const style = {
    height: px(props.height),
    minHeight: px(props.minHeight),
    maxHeight: px(props.maxHeight),
    padding: px(props.padding),
  };
  const names = classes("neko-scroll-area", props.className);
  return (
    <div ref={area} class={names} data-axis={axis} style={style} tabIndex={0}>{props.children}</div>
  );
}

export function Steps({ className, children }: BaseProps) {
  return <div class={classes("neko-steps", className)}>{children}</div>;
}

/** Without an `index`, steps are numbered in order. */
export function Step({ index, title, className, children }: Titled & { index?: number | string }) {
  return (
    <div class={classes("neko-step", className)}>
      <span class="neko-step-index">{index}</span>
      <div class="neko-step-body">
        {title && <div class="neko-step-title">{title}</div>}
        {children}
      </div>
    </div>
  );
}

export interface AccordionProps extends Titled {
  id?: string;
  label?: ComponentChildren;
  /** Whether it starts open. */
  open?: boolean;
}

export function Accordion({ id, title, label, open = true, className, children }: AccordionProps) {
  const startsOpen = useRef(open).current;
  return (
    <details id={id} class={classes("neko-accordion", className)} open={startsOpen}>
      <summary class="neko-accordion-title">{title ?? label}</summary>
      <div class="neko-accordion-body">{children}</div>
    </details>
  );
}
