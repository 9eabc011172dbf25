/** The controls for single values. */

import { useRef } from "preact/hooks";
import { display } from "../../kit/common.ts";
import { useFieldAria } from "../../kit/form.tsx";
import {
  Input,
  type Loose,
  PasswordInput,
  Select,
  Slider,
  Switch,
  Textarea,
} from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import { sameJson } from "../core/json.ts";
import { boundOf, type Property } from "./schema.ts";
import { Typed } from "./settle.ts";
import { t } from "./words.ts";

export interface ControlProps {
  property: Property;
  value: Loose;
  onChange: (value: unknown) => void;
}

const SECRET_NAME = /(password|secret|token|api_?key|cookie)$/i;
const PROSE_NAME = /(^|_)(body|content|description|message|prompt|template|text)$/i;

export function TextControl({ property: { name, schema }, value, onChange }: ControlProps) {
  // Once long, always long: the control must not be swapped under the caret.
  const isLong = useRef(
    ["textarea", "multiline"].includes(schema.format) || PROSE_NAME.test(name) ||
      (boundOf(schema, "maxLength") ?? 0) > 255 || value?.length > 100,
  );
  isLong.current ||= /[\r\n]/.test(value ?? "");
  const isSecret = schema.format === "password" || SECRET_NAME.test(name);
  const Control = isLong.current && !isSecret ? Textarea : isSecret ? PasswordInput : Input;
  const example = Array.isArray(schema.examples) ? schema.examples[0] : undefined;
  return (
    <Control
      value={value}
      placeholder={typeof example === "string" ? example : undefined}
      disabled={schema.readOnly === true}
      onChange={onChange}
    />
  );
}

export function NumberControl({ property: { schema }, value, onChange }: ControlProps) {
  const [min, max] = [boundOf(schema, "minimum"), boundOf(schema, "maximum")];
  const step = boundOf(schema, "multipleOf") ?? (schema.type === "integer" ? 1 : undefined);
  const text = value instanceof Typed ? value.text ?? "" : JSON.stringify(value ?? undefined) ?? "";
  return (
    <div class="number-control">
      <input
        {...useFieldAria({})}
        class="neko-input"
        type="number"
        min={min}
        max={max}
        step={step ?? "any"}
        value={text}
        onInput={({ currentTarget: input }) =>
          onChange(new Typed(input.validity.badInput ? null : input.value, "number"))}
      />
      {min !== undefined && max !== undefined && max > min && (
        <Slider
          aria-label={t("slider")}
          min={min}
          max={max}
          step={step ?? 10 ** Math.floor(Math.log10((max - min) / 100))}
          value={text ? Number(text) : min}
          showValue={false}
          onChange={onChange}
        />
      )}
    </div>
  );
}

function Choices(
  { choices, labelOf, property, value, onChange }:
    & ControlProps
    & { choices: unknown[]; labelOf: (choice: Loose) => Loose },
) {
  const { required, nullable, schema } = property;
  const mayBeUnset = nullable || (!required && schema.default == null);
  const texts = choices.map((choice) => String(display(choice)));
  // An option's value is its own text, unless that cannot tell it from another.
  const keys = new Set(["", ...texts]).size > texts.length ? texts : texts.map((_, at) => `#${at}`);
  const options = choices.map((choice, at) => ({ value: keys[at]!, label: labelOf(choice) }));
  return (
    <Select
      value={keys[choices.findIndex((choice) => sameJson(choice, value))]}
      options={mayBeUnset ? [{ value: "", label: t("unset") }, ...options] : options}
      onChange={(key) => onChange(choices[keys.indexOf(key)])}
    />
  );
}

export function ChoiceControl(props: ControlProps) {
  const choices = props.property.schema.enum.filter((choice: unknown) => choice !== null);
  return <Choices {...props} choices={choices} labelOf={(choice) => display(choice) || '""'} />;
}

export function BooleanControl(props: ControlProps) {
  const { nullable, required } = props.property;
  // A switch that is off would look the same whether false is sent or nothing is.
  const beganUnset = useRef(!required && props.value === undefined).current;
  if (!nullable && !beganUnset) return <Switch checked={props.value} onChange={props.onChange} />;
  return <Choices {...props} choices={[true, false]} labelOf={(on) => word(on ? "yes" : "no")} />;
}

export function JsonControl({ property: { schema }, value, onChange }: ControlProps) {
  return (
    <Textarea
      className="code-editor"
      spellcheck={false}
      rows={schema.type ? 4 : 1}
      placeholder={schema.type === "object" ? "{}" : schema.type === "array" ? "[]" : undefined}
      value={value instanceof Typed ? value.text : JSON.stringify(value ?? undefined, null, 2)}
      onChange={(text) => onChange(new Typed(text, "json"))}
    />
  );
}
