import type { ButtonHTMLAttributes } from "preact";
import { type BaseProps, classes, type Tone } from "./common.ts";

export type ButtonProps =
  & BaseProps
  & Omit<ButtonHTMLAttributes<HTMLButtonElement>, keyof BaseProps | "size">
  & {
    tone?: Tone;
    variant?: Tone;
    /** `solid` marks a view's main action; `ghost` has no border or fill until hovered. */
    look?: "soft" | "solid" | "ghost";
    size?: "sm" | "md";
  };

export function Button({ tone, variant, look, size, className, ...attributes }: ButtonProps) {
  return (
    <button
      type="button"
      class={classes("neko-button", className)}
      data-tone={tone ?? variant ?? "primary"}
      data-look={look}
      data-size={size}
      {...attributes}
    />
  );
}

export function ButtonGroup({ className, children }: BaseProps) {
  return <div class={classes("neko-button-group", className)}>{children}</div>;
}
