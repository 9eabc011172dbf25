/** Controls that pick among options. Each `onChange` receives the value, never an event. */

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { classes, type Loose } from "./common.ts";
import { type ControlProps, useFieldAria } from "./form.tsx";

export type Option<Value = Loose> =
  | (Value & (string | number))
  | { value: Value; label?: ComponentChildren; title?: ComponentChildren; disabled?: boolean };

function normalize(options?: Option[] | null) {
  return (options ?? []).map((option) => {
    const { value, label, title, disabled }: Loose = typeof option === "object"
      ? option
      : { value: option };
    return { value, text: String(value), label: label ?? title ?? String(value), disabled };
  });
}

export interface SelectProps extends ControlProps {
  id?: string;
  value?: unknown;
  options?: Option[] | null;
  /** Shown while `value` matches no option. */
  placeholder?: string;
  /** Always receives a string, whatever the type of the option's value. */
  onChange?: (value: string) => void;
}

export function Select(props: SelectProps) {
  const options = normalize(props.options);
  const value = String(props.value ?? "");
  return (
    <select
      {...useFieldAria(props)}
      id={props.id}
      class={classes("neko-select", props.className)}
      value={value}
      disabled={props.disabled}
      onChange={(event) => props.onChange?.(event.currentTarget.value)}
    >
      {!options.some(({ text }) => text === value) && (
        <option value={value} hidden>{props.placeholder}</option>
      )}
      {options.map(({ text, label, disabled }) => (
        <option key={text} value={text} disabled={disabled}>{label}</option>
      ))}
    </select>
  );
}

export interface RadioGroupProps<Value = Loose> extends ControlProps {
  name?: string;
  value?: Value;
  options?: Option<Value>[] | null;
  onChange?: (value: Value) => void;
}

function useRadios(groupClass: string, optionClass: string, props: RadioGroupProps) {
  const name = useId();
  return (
    <div {...useFieldAria(props)} class={classes(groupClass, props.className)} role="radiogroup">
      {normalize(props.options).map(({ value, text, label, disabled }) => {
        const checked = text === String(props.value);
        return (
          <label key={text} class={classes(optionClass, checked && "is-active")}>
            <input
              type="radio"
              name={props.name ?? name}
              checked={checked}
              disabled={props.disabled || disabled}
              onChange={() => props.onChange?.(value)}
            />
            <span>{label}</span>
          </label>
        );
      })}
    </div>
  );
}

export function RadioGroup<Value = Loose>(props: RadioGroupProps<Value>) {
  return useRadios("neko-radio-group", "neko-radio", props);
}

export function SegmentedControl<Value = Loose>(props: RadioGroupProps<Value>) {
  return useRadios("neko-segmented", "neko-segmented-button", props);
}

export interface CheckboxProps extends ControlProps {
  checked?: boolean;
  value?: boolean;
  label?: ComponentChildren;
  children?: ComponentChildren;
  onChange?: (checked: boolean) => void;
}

function useToggle(kind: "switch" | "checkbox", props: CheckboxProps) {
  const label = props.label ?? props.children;
  const checked = !!(props.checked ?? props.value);
  return (
    <label class={classes(`neko-${kind}`, props.className)}>
      <input
        {...useFieldAria(props, !!label)}
        type="checkbox"
        role={kind === "switch" ? kind : undefined}
        checked={checked}
        disabled={props.disabled}
        onChange={(event) => props.onChange?.(event.currentTarget.checked)}
      />
      {label && <span>{label}</span>}
    </label>
  );
}

export function Switch(props: CheckboxProps) {
  return useToggle("switch", props);
}

export function Checkbox(props: CheckboxProps) {
  return useToggle("checkbox", props);
}

export interface CheckboxGroupProps<Value = Loose> extends ControlProps {
  value?: Value[];
  options?: Option<Value>[] | null;
  onChange?: (values: Value[]) => void;
}

export function CheckboxGroup<Value = Loose>(props: CheckboxGroupProps<Value>) {
  const { "aria-required": _required, "aria-invalid": _invalid, ...aria } = useFieldAria(props);
  const chosen = props.value ?? [];
  return (
    <div {...aria} class={classes("neko-checkbox-group", props.className)} role="group">
      {normalize(props.options).map(({ value, text, label, disabled }) => (
        <Checkbox
          key={text}
          label={label}
          checked={chosen.includes(value)}
          disabled={props.disabled || disabled}
          onChange={(checked) =>
            props.onChange?.(checked ? [...chosen, value] : chosen.filter((it) => it !== value))}
        />
      ))}
    </div>
  );
}
