/** A form's fields, generated from a JSON Schema. */

import { type ComponentChildren, createContext } from "preact";
import { useContext, useRef } from "preact/hooks";
import { Button } from "../button.tsx";
import { Checkbox, CheckboxGroup, Select } from "../choices.tsx";
import type { Loose } from "../common.ts";
import { Field } from "../form.tsx";
import { constraintsOf } from "./constraints.ts";
import { CONTROLS, shortText } from "./controls.tsx";
import { type Faults, isWithin, pathTo } from "./faults.ts";
import { isTable, numberOf, sameJson } from "./json.ts";
import { LITERAL, Typed } from "./settle.ts";
import {
  blankValue,
  BRANCH,
  branchOf,
  type Kind,
  propertiesOf,
  type Property,
  shapeOf,
  withDefaults,
} from "./shape.ts";
import { t } from "./words.ts";

type Table = Record<string, unknown>;

interface FormState {
  faults: Faults;
  /** Picks the viewer's language from a title or a description. */
  textOf: (text: unknown) => string;
}

const EnclosingForm = /* @__PURE__ */ createContext<FormState>(undefined!);

interface FieldsProps {
  schema: Loose;
  values: Table;
  /** `edited` is the path of the field that the user has changed. */
  onChange: (values: Table, edited: string) => void;
}

interface FieldProps {
  property: Property;
  label: string;
  path: string;
  value: Loose;
  onChange: (value: unknown, edited: string) => void;
}

export function SchemaFields(
  { faults, textOf = (text) => typeof text === "string" ? text : "", ...fields }:
    & FieldsProps
    & { faults: Faults; textOf?: FormState["textOf"] },
) {
  return (
    <EnclosingForm.Provider value={{ faults, textOf }}>
      <Fields {...fields} path="" />
      <OtherFaults path="" parts={namesOf(fields.schema)} />
    </EnclosingForm.Provider>
  );
}

function namesOf(schema: Loose): string[] {
  return propertiesOf(schema).map(({ name }) => name);
}

function Fields({ schema, values, path, onChange }: FieldsProps & { path: string }) {
  const { textOf } = useContext(EnclosingForm);
  return (
    <>
      {propertiesOf(schema).map((property) => {
        const { name } = property;
        return (
          <SchemaField
            key={name}
            property={property}
            label={textOf(property.schema.title) || name}
            path={pathTo(path, name)}
            value={Object.hasOwn(values, name) ? values[name] : property.schema.default}
            onChange={(value, edited) => onChange({ ...values, [name]: value }, edited)}
          />
        );
      })}
    </>
  );
}

/** What is wrong at `path` or inside it, less what the fields named in `parts` show themselves. */
export function faultText(faults: Faults, path: string, parts: (string | number)[] = []): string {
  return Object.entries(faults)
    .filter(([at]) => isWithin(at, path) && !parts.some((it) => isWithin(at, pathTo(path, it))))
    .map(([at, why]) => at === path ? why : `${at.slice(path ? path.length + 1 : 0)}: ${why}`)
    .join("\n");
}

function OtherFaults({ path, parts }: { path: string; parts: (string | number)[] }) {
  const text = faultText(useContext(EnclosingForm).faults, path, parts);
  return text ? <div class="neko-field-error" role="alert">{text}</div> : null;
}

/** A value that its control could not show is edited as JSON, so that it is never lost. */
function kindFor({ kind, schema }: Property, value: unknown): Kind {
  if (value instanceof Typed) return value.as;
  if (isTable(value) && LITERAL in value) return "literal";
  const fits = {
    choice: () => schema.enum.some((choice: unknown) => sameJson(choice, value)),
    boolean: () => typeof value === "boolean",
    number: () => numberOf(value) !== undefined,
    string: () => typeof value === "string",
    literal: () => false,
    list: () =>
      Array.isArray(value) && !value.some((item) => /[,，、]/.test(item?.rawJSON ?? item)),
    array: () => Array.isArray(value),
    object: () => isTable(value),
    union: () => isTable(value),
    json: () => true,
  };
  return value == null || fits[kind]() ? kind : "json";
}

function useHelp({ schema }: Property, kind: Kind): ComponentChildren {
  const description = useContext(EnclosingForm).textOf(schema.description);
  const usual = schema.format !== "password" && shortText(schema.default);
  const hints = [
    kind === "json" && (schema.type ? "JSON" : t("jsonOrText")),
    kind === "list" && t("commas"),
    ...constraintsOf(schema).map(({ text }) => text),
    usual && t("default", { value: usual }),
  ].filter(Boolean).join(" · ");
  return (description || hints) && (
    <>
      {description && <div class="neko-text-block">{description}</div>}
      {hints && <div class="neko-field-hints">{hints}</div>}
    </>
  );
}

function SchemaField(props: FieldProps) {
  const { property, label, path, value, onChange } = props;
  const { faults } = useContext(EnclosingForm);
  const kind = kindFor(property, value);
  const help = useHelp(property, kind);
  if (kind === "object") return <ObjectField {...props} help={help} />;
  if (kind === "union") return <UnionField {...props} help={help} />;
  const choices = kind === "array" && checkboxesFor(property, value ?? []);
  if (kind === "array" && !choices) return <ArrayField {...props} help={help} />;
  const Control = kind !== "array" && CONTROLS[kind];
  const change = (changed: unknown) => onChange(changed, path);
  return (
    <Field
      label={label}
      help={help}
      error={faultText(faults, path)}
      required={needsValue(property)}
    >
      {Control
        ? <Control property={property} value={value} onChange={change} />
        : <CheckboxGroup value={value} options={choices || []} onChange={change} />}
    </Field>
  );
}

function needsValue({ required, nullable }: Property): boolean {
  return required && !nullable;
}

function checkboxesFor({ schema }: Property, values: unknown[]): string[] | false {
  const { kind, schema: { enum: choices } } = shapeOf(schema.items);
  return kind === "choice" &&
    [...choices, ...values].every((it) => typeof it === "string" && choices.includes(it)) &&
    choices;
}

type GroupProps = FieldProps & { help: ComponentChildren; children?: ComponentChildren };

function Group(
  { property, label, path, help, parts, children }: GroupProps & { parts: (string | number)[] },
) {
  return (
    <fieldset class="neko-stack neko-field-group">
      <legend class={`neko-field-label${needsValue(property) ? " is-required" : ""}`}>
        {label}
      </legend>
      {help && <div class="neko-field-help">{help}</div>}
      {children}
      <OtherFaults path={path} parts={parts} />
    </fieldset>
  );
}

/** Tells a group that is not set from one that is empty. */
function SetOrNot({ property, label, path, value, onChange }: FieldProps) {
  return (
    <Checkbox
      label={t("set", { name: label })}
      checked={value != null}
      onChange={(on) => onChange(on ? blankValue(property) : undefined, path)}
    />
  );
}

function ObjectField(props: GroupProps) {
  const { property: { schema, nullable }, path, value, onChange } = props;
  const startedUnset = useRef(value == null).current;
  return (
    <Group {...props} parts={value ? namesOf(schema) : []}>
      {(nullable || startedUnset || !value) && <SetOrNot {...props} />}
      {value && <Fields schema={schema} values={value} path={path} onChange={onChange} />}
    </Group>
  );
}

function UnionField(props: GroupProps) {
  const { property, label, path, value, onChange } = props;
  const { textOf } = useContext(EnclosingForm);
  const branches: Loose[] = property.schema.branches;
  const picked = value ? branchOf(property.schema, value) : -1;
  const model = branches[picked];
  const options = branches.map((it, at) => ({ value: at, label: textOf(it.title) || at + 1 }));
  const pick = (at: number) => branches[at] && { ...withDefaults(branches[at], {}), [BRANCH]: at };
  return (
    <Group {...props} parts={namesOf(model)}>
      <Select
        aria-label={t("kindOf", { name: label })}
        value={picked}
        options={needsValue(property) ? options : [{ value: -1, label: t("unset") }, ...options]}
        onChange={(at) => onChange(pick(Number(at)), path)}
      />
      {model && (
        <Fields
          key={picked}
          schema={model}
          values={value}
          path={path}
          onChange={(values, edited) => onChange({ ...values, [BRANCH]: picked }, edited)}
        />
      )}
    </Group>
  );
}

function ArrayField(props: GroupProps) {
  const { property, label, path, onChange } = props;
  const values: unknown[] = props.value ?? [];
  const item = { ...shapeOf(property.schema.items), name: property.name, required: true };
  return (
    <Group {...props} parts={[...values.keys()]}>
      {property.nullable && <SetOrNot {...props} />}
      {values.map((value, index) => (
        <div class="neko-array-item" key={index}>
          <SchemaField
            property={item}
            label={`${label} ${index + 1}`}
            path={pathTo(path, index)}
            value={value}
            onChange={(changed, edited) => onChange(values.with(index, changed), edited)}
          />
          <Button
            tone="default"
            look="ghost"
            aria-label={t("remove", { name: `${label} ${index + 1}` })}
            onClick={() => onChange(values.toSpliced(index, 1), path)}
          >
            ✕
          </Button>
        </div>
      ))}
      <Button
        tone="default"
        size="sm"
        onClick={() => onChange([...values, blankValue(item)], pathTo(path, values.length))}
      >
        {t("add")}
      </Button>
    </Group>
  );
}
