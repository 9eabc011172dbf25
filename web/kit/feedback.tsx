import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { type BaseProps, classes, display, type Tone } from "./common.ts";
import { word } from "./words.ts";

export interface StatusBadgeProps extends BaseProps {
  tone?: Tone;
  status?: string;
  label?: ComponentChildren;
}

export function StatusBadge({ tone, status, label, className, children }: StatusBadgeProps) {
  return (
    <span class={classes("neko-badge", className)} data-tone={tone ?? status ?? "default"}>
      {children ?? display(label) ?? status ?? tone}
    </span>
  );
}

export function Alert(
  { tone = "info", message, className, children }: BaseProps & { tone?: Tone; message?: unknown },
) {
  const role = tone === "danger" ? "alert" : "status";
  return (
    <div class={classes("neko-alert", className)} data-tone={tone} role={role}>
      {children ?? display(message)}
    </div>
  );
}

export function Tip({ className, children }: BaseProps) {
  return <div class={classes("neko-tip", className)} data-tone="info">{children}</div>;
}

export function Warning({ className, children }: BaseProps) {
  return <div class={classes("neko-warning", className)} data-tone="warning">{children}</div>;
}

export interface EmptyStateProps extends BaseProps {
  title?: ComponentChildren;
  description?: ComponentChildren;
}

export function EmptyState({ title, description, className, children }: EmptyStateProps) {
  return (
    <div class={classes("neko-empty", className)}>
      <div class="neko-empty-title">{title ?? word("empty")}</div>
      {description && <div>{description}</div>}
      {children}
    </div>
  );
}

export interface ProgressProps extends BaseProps {
  label?: ComponentChildren;
  /** 0 to 100. Without it the bar is indeterminate. */
  value?: number | null;
  indeterminate?: boolean;
}

export function Progress({ label, value, indeterminate, className }: ProgressProps) {
  const labelId = useId();
  const known = !indeterminate && value != null;
  const percent = Math.min(100, Math.max(0, Number(value) || 0));
  return (
    <div class={classes("neko-progress", !known && "is-indeterminate", className)}>
      {label && (
        <div class="neko-progress-label">
          <span id={labelId}>{label}</span>
          {known && <span>{Math.round(percent)}%</span>}
        </div>
      )}
      <div
        class="neko-progress-track"
        role="progressbar"
        aria-labelledby={label ? labelId : undefined}
        aria-label={label ? undefined : word("progress")}
        aria-valuenow={known ? percent : undefined}
      >
        <div class="neko-progress-bar" style={{ width: known ? `${percent}%` : undefined }} />
      </div>
    </div>
  );
}

export interface TooltipProps extends BaseProps {
  content?: ComponentChildren;
  label?: ComponentChildren;
  title?: ComponentChildren;
  placement?: "top" | "bottom" | "left" | "right";
  /** Pass -1 around a child that takes focus itself. */
  tabIndex?: number;
}

export function Tooltip({ placement = "top", tabIndex = 0, ...props }: TooltipProps) {
  const id = useId();
  const names = classes("neko-tooltip", props.className);
  return (
    <span class={names} data-placement={placement} tabIndex={tabIndex} aria-describedby={id}>
      {props.children}
      <span id={id} class="neko-tooltip-content" role="tooltip">
        {props.content ?? props.label ?? props.title}
      </span>
    </span>
  );
}
