/** A form's fields, generated from a JSON Schema. */

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Button, Checkbox, CheckboxGroup, Field, type Loose } from "../../kit/index.ts";
import { localized } from "../core/i18n.ts";
import { isLongInteger, isTable, sameJson } from "../core/json.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { common } from "../ui/words.ts";
import {
  BooleanControl,
  ChoiceControl,
  type ControlProps,
  JsonControl,
  NumberControl,
  TextControl,
} from "./controls.tsx";
import { blankValue, type Kind, propertiesOf, type Property, shapeOf } from "./schema.ts";
import { constraintsOf, type Faults, Typed } from "./settle.ts";
import { t } from "./words.ts";

const CONTROLS = {
  choice: ChoiceControl,
  boolean: BooleanControl,
  number: NumberControl,
  string: TextControl,
  json: JsonControl,
};

interface FieldsProps {
  schema: Loose;
  values: Record<string, unknown>;
  faults: Faults;
  path?: string;
  onChange: (values: Record<string, unknown>) => void;
}

interface FieldProps extends ControlProps {
  label: string;
  path: string;
  faults: Faults;
}

export function SchemaFields({ schema, values, faults, path, onChange }: FieldsProps) {
  return (
    <>
      {propertiesOf(schema).map((property) => (
        <SchemaField
          key={property.name}
          property={property}
          label={localized(property.schema.title) || property.name}
          path={path ? `${path}.${property.name}` : property.name}
          value={values[property.name]}
          faults={faults}
          onChange={(value) => onChange({ ...values, [property.name]: value })}
        />
      ))}
    </>
  );
}

/** A value that its control could not show is edited as JSON, so that it is never lost. */
function kindFor({ kind, schema }: Property, value: unknown): Kind {
  if (value instanceof Typed) return value.as;
  const fits = {
    choice: () => schema.enum.some((choice: unknown) => sameJson(choice, value)),
    boolean: () => typeof value === "boolean",
    number: () => typeof value === "number" || isLongInteger(value),
    string: () => typeof value === "string",
    array: () => Array.isArray(value),
    object: () => isTable(value),
    json: () => true,
  };
  return value == null || fits[kind]() ? kind : "json";
}

function helpFor({ schema }: Property, kind: Kind): ComponentChildren {
  const isSimple = ["string", "number"].includes(typeof schema.default) &&
    /^.{1,40}$/.test(schema.default);
  const hints = [
    kind === "json" && (schema.type ? "JSON" : t("jsonOrText")),
    ...constraintsOf(schema).map(({ text }) => text),
    isSimple && t("default", { value: schema.default }),
  ].filter(Boolean).join(" · ");
  const description = localized(schema.description);
  return (description || hints) && (
    <>
      {description && <div class="neko-text-block">{description}</div>}
      {hints && <div class="field-hints">{hints}</div>}
    </>
  );
}

function SchemaField(props: FieldProps) {
  const { property, label, path, value, faults } = props;
  const kind = kindFor(property, value);
  const required = property.required && !property.nullable;
  const help = helpFor(property, kind);
  if (kind === "object") return <ObjectField {...props} help={help} />;
  if (kind === "array") return <ArrayField {...props} help={help} />;
  const Control = CONTROLS[kind];
  // The host names the branch of a union, or a key inside some JSON, after the field's own path.
  const error = Object.entries(faults).find(([at]) => `${at}.`.startsWith(`${path}.`))?.[1];
  return (
    <Field label={label} help={help} error={error} required={required}>
      <Control {...props} />
    </Field>
  );
}

type GroupProps = FieldProps & { help: ComponentChildren; children?: ComponentChildren };

function Group({ property, label, path, faults, help, children }: GroupProps) {
  const mark = property.required && !property.nullable ? " is-required" : "";
  return (
    <fieldset class="neko-stack field-group">
      <legend class={`neko-field-label${mark}`}>{label}</legend>
      {help && <div class="neko-field-help">{help}</div>}
      {children}
      {faults[path] && <div class="neko-field-error" role="alert">{faults[path]}</div>}
    </fieldset>
  );
}

function ObjectField(props: GroupProps) {
  const { property, label, path, value, faults, onChange } = props;
  const startedUnset = useRef(value == null).current;
  return (
    <Group {...props}>
      {(property.nullable || startedUnset) && (
        <Checkbox
          label={t("set", { name: label })}
          checked={value != null}
          onChange={(on) => onChange(on ? blankValue(property) : undefined)}
        />
      )}
      {value != null && (
        <SchemaFields
          schema={property.schema}
          values={value}
          faults={faults}
          path={path}
          onChange={onChange}
        />
      )}
    </Group>
  );
}

function ArrayField(props: GroupProps) {
  const { property, label, path, faults, help, onChange } = props;
  const values: unknown[] = props.value ?? [];
  const item = { ...shapeOf(property.schema.items), name: property.name, required: true };
  const choices = item.kind === "choice" && item.schema.enum;
  if (
    choices && [...choices, ...values].every((it) => typeof it === "string" && choices.includes(it))
  ) {
    return (
      <Field label={label} help={help} error={faults[path]} required={property.required}>
        <CheckboxGroup value={values} options={choices} onChange={onChange} />
      </Field>
    );
  }
  return (
    <Group {...props}>
      {values.map((value, index) => (
        <div class="array-item" key={index}>
          <SchemaField
            property={item}
            label={`${label} ${index + 1}`}
            path={`${path}.${index}`}
            value={value}
            faults={faults}
            onChange={(changed) => onChange(values.with(index, changed))}
          />
          <IconButton
            icon="close"
            label={common("remove", { name: `${label} ${index + 1}` })}
            onClick={() => onChange(values.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button tone="default" size="sm" onClick={() => onChange([...values, blankValue(item)])}>
        <Icon name="plus" />
        {t("add")}
      </Button>
    </Group>
  );
}
