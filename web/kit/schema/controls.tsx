/** The controls for single values. */

import { useRef } from "preact/hooks";
import { Select, Switch } from "../choices.tsx";
import { display, type Loose } from "../common.ts";
import { Input, PasswordInput, Slider, Textarea } from "../inputs.tsx";
import { word } from "../words.ts";
import { numberOf, sameJson } from "./json.ts";
import { LITERAL, Typed } from "./settle.ts";
import { boundOf, type Property } from "./shape.ts";
import { t } from "./words.ts";

interface ControlProps {
  property: Property;
  value: Loose;
  onChange: (value: unknown) => void;
}

const SECRET_NAME = /(password|secret|token|api_?key|cookie)$/i;
const PROSE_NAME = /(^|_)(body|content|description|message|prompt|template|text)$/i;
const FORMAT_EXAMPLES: Record<string, string> = {
  "date": "YYYY-MM-DD",
  "date-time": "YYYY-MM-DD hh:mm",
  "time": "hh:mm",
};

function textOf(value: Loose): string {
  if (value instanceof Typed) return value.text ?? "";
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  if (value == null || typeof value === "string") return value ?? "";
  return value[LITERAL] ?? JSON.stringify(value);
}

/** A text or a number that fits on a line of help. */
export function shortText(value: Loose): string | undefined {
  const isSimple = typeof value === "string" || numberOf(value) !== undefined || value?.[LITERAL];
  return isSimple && /^.{1,40}$/.test(textOf(value)) ? textOf(value) : undefined;
}

/** What a field that is left blank stands for. */
function fallbackOf({ schema, nullable }: Property): string | undefined {
  return nullable ? t("unset") : shortText(schema.default);
}

function lineOf(as: "list" | "literal") {
  return ({ property, value, onChange }: ControlProps) => (
    <Input
      value={textOf(value)}
      placeholder={fallbackOf(property)}
      onChange={(text) => onChange(new Typed(text, as))}
    />
  );
}

function TextControl({ property: { name, schema }, value, onChange }: ControlProps) {
  const text = textOf(value);
  // Once long, always long: the control must not be swapped under the caret.
  const isLong = useRef(
    ["textarea", "multiline"].includes(schema.format) || PROSE_NAME.test(name) ||
      (boundOf(schema, "maxLength") ?? 0) > 255 || text.length > 100,
  );
  isLong.current ||= /[\r\n]/.test(text);
  const isSecret = schema.format === "password" || SECRET_NAME.test(name);
  const Control = isLong.current && !isSecret ? Textarea : isSecret ? PasswordInput : Input;
  const example = Array.isArray(schema.examples) ? schema.examples[0] : undefined;
  return (
    <Control
      value={text}
      placeholder={typeof example === "string" ? example : FORMAT_EXAMPLES[schema.format]}
      disabled={schema.readOnly === true}
      onChange={(typed) => onChange(new Typed(typed, "string"))}
    />
  );
}

function NumberControl({ property, value, onChange }: ControlProps) {
  const { schema } = property;
  const [min, max] = [boundOf(schema, "minimum"), boundOf(schema, "maximum")];
  const step = boundOf(schema, "multipleOf") ?? (schema.type === "integer" ? 1 : undefined);
  const text = textOf(value);
  return (
    <div class="neko-number-control">
      <Input
        type="number"
        min={min}
        max={max}
        step={step ?? "any"}
        value={text}
        placeholder={fallbackOf(property)}
        onInputCapture={({ currentTarget: input }) =>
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
          onChange={(slid) => onChange(new Typed(String(slid), "number"))}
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

function ChoiceControl(props: ControlProps) {
  const choices = props.property.schema.enum.filter((choice: unknown) => choice !== null);
  return <Choices {...props} choices={choices} labelOf={(choice) => display(choice) || '""'} />;
}

function BooleanControl(props: ControlProps) {
  const { nullable, required } = props.property;
  // A switch that is off would look the same whether false is sent or nothing is.
  const beganUnset = useRef(!required && props.value === undefined).current;
  if (!nullable && !beganUnset) return <Switch checked={props.value} onChange={props.onChange} />;
  return <Choices {...props} choices={[true, false]} labelOf={(on) => word(on ? "yes" : "no")} />;
}

function JsonControl({ property: { schema }, value, onChange }: ControlProps) {
  return (
    <Textarea
      className="neko-json-control"
      spellcheck={false}
      rows={schema.type ? 4 : 1}
      placeholder={schema.type === "object" ? "{}" : schema.type === "array" ? "[]" : undefined}
      value={value instanceof Typed ? value.text : JSON.stringify(value ?? undefined, null, 2)}
      onChange={(text) => onChange(new Typed(text, "json"))}
    />
  );
}

export const CONTROLS = {
  choice: ChoiceControl,
  boolean: BooleanControl,
  number: NumberControl,
  string: TextControl,
  literal: lineOf("literal"),
  list: lineOf("list"),
  json: JsonControl,
};
