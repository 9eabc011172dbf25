import type { ButtonHTMLAttributes } from "preact";
import { type BaseProps, classes, type Tone } from "./common.ts";
import "./single-action.ts";

export type ButtonProps =
  & BaseProps
  & Omit<ButtonHTMLAttributes<HTMLButtonElement>, keyof BaseProps | "size">
  & {
    tone?: Tone;
    variant?: Tone;
    /** `solid` marks a view's main action; `ghost` has no border or fill until hovered. */
    look?: "soft" | "solid" | "ghost";
    size?: "sm" | "md";
    /** Count every click, as a stepper does. Otherwise a double click is one. */
    repeatable?: boolean;
  };

export function Button(
  { tone, variant, look, size, repeatable, className, ...attributes }: ButtonProps,
) {
  return (
    <button
      type="button"
      class={classes("neko-button", className)}
      data-tone={tone ?? variant ?? "primary"}
      data-look={look}
      data-size={size}
      data-repeatable={repeatable || undefined}
      {...attributes}
    />
  );
}

export function ButtonGroup({ className, children }: BaseProps) {
  return <div class={classes("neko-button-group", className)}>{children}</div>;
}
