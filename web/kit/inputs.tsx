/** Controls for typed values. Each `onChange` receives the value, never an event. */

import type { InputHTMLAttributes, TextareaHTMLAttributes } from "preact";
import { useState } from "preact/hooks";
import { classes, type Loose } from "./common.ts";
import { type ControlProps, useFieldAria } from "./form.tsx";

/** A control's own props, plus the remaining attributes of its element. */
type Control<Attributes, Value, Change = Value> =
  & Omit<Attributes, keyof ControlProps | "value" | "onChange" | "children">
  & ControlProps
  & { value?: Value | null; onChange?: (value: Change) => void };

type InputAttributes = InputHTMLAttributes<HTMLInputElement>;

export type InputProps = Control<InputAttributes, string | number, string>;
export type TextareaProps = Control<TextareaHTMLAttributes<HTMLTextAreaElement>, string>;
export type NumberInputProps = Control<InputAttributes, number | string, number | "">;

function useTextControl(name: string, props: InputProps | TextareaProps): Loose {
  const { value, onChange, className, invalid: _invalid, error: _error, ...attributes } = props;
  return {
    ...useFieldAria(props),
    ...attributes,
    class: classes(name, className),
    // Without a value the element keeps what was typed.
    value: value === undefined && !("value" in props) ? undefined : String(value ?? ""),
    onInput: (event: Event) => onChange?.((event.target as HTMLInputElement).value),
  };
}

/** The wheel changes a number box that has the focus, where the user means to scroll. */
function letWheelScroll(event: WheelEvent) {
  (event.currentTarget as HTMLElement).blur();
}

export function Input(props: InputProps) {
  const onWheel = props.type === "number" ? letWheelScroll : undefined;
  return <input onWheel={onWheel} {...useTextControl("neko-input", props)} />;
}

export function PasswordInput({ className, ...props }: InputProps) {
  const names = classes("neko-password-input", className);
  return <Input autocomplete="off" {...props} type="password" className={names} />;
}

export function Textarea(props: TextareaProps) {
  return <textarea {...useTextControl("neko-textarea", props)} />;
}

/**
 * Keeps the text as typed while it still means `value`, so that "1.0" or half-indented JSON is not
 * rewritten under the caret.
 */
function useTypedText<Value>(
  value: unknown,
  formatted: string,
  parse: (text: string) => Value,
  onChange?: (value: Value) => void,
) {
  const [draft, setDraft] = useState<string>();
  const current = draft !== undefined &&
    (draft === value || JSON.stringify(parse(draft)) === JSON.stringify(value));
  return {
    value: current ? draft : formatted,
    onChange(text: string) {
      setDraft(text);
      onChange?.(parse(text));
    },
  };
}

/** Reports a number, or `""` when empty. */
export function NumberInput({ value, onChange, className, ...props }: NumberInputProps) {
  const parse = (text: string) => text === "" ? "" : Number(text);
  const draft = useTypedText(value, String(value ?? ""), parse, onChange);
  const names = classes("neko-number-input", className);
  return <Input step="any" {...props} {...draft} type="number" className={names} />;
}

export type JsonEditorProps = Control<TextareaHTMLAttributes<HTMLTextAreaElement>, Loose> & {
  data?: unknown;
  mode?: "json" | "text";
};

/** Reports parsed JSON, null when blank, and the raw text when invalid or in `text` mode. */
export function JsonEditorLite(
  { value, data, mode, onChange, className, ...props }: JsonEditorProps,
) {
  function parse(text: string): unknown {
    if (mode === "text") return text;
    try {
      return text.trim() ? JSON.parse(text) : null;
    } catch {
      return text;
    }
  }
  const shown = value ?? data ?? null;
  const formatted = typeof shown === "string" ? shown : JSON.stringify(shown, null, 2);
  const draft = useTypedText(shown, shown === null ? "" : formatted, parse, onChange);
  const names = classes("neko-json-editor-lite", className);
  return <Textarea spellcheck={false} {...props} {...draft} className={names} />;
}

export interface SliderProps extends ControlProps {
  value?: number;
  min?: number;
  max?: number;
  step?: number;
  showValue?: boolean;
  onChange?: (value: number) => void;
}

export function Slider({ min = 0, max = 100, step = 1, showValue = true, ...props }: SliderProps) {
  const { "aria-required": _always, ...aria } = useFieldAria(props);
  const value = props.value ?? min;
  return (
    <div class={classes("neko-slider", props.className)}>
      <input
        {...aria}
        type="range"
        min={min}
        max={max}
        step={step}
        value={value}
        disabled={props.disabled}
        onInput={(event) => props.onChange?.(event.currentTarget.valueAsNumber)}
      />
      {showValue && <span class="neko-slider-value" aria-hidden="true">{value}</span>}
    </div>
  );
}
