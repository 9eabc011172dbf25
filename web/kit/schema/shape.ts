/** Which control a JSON Schema calls for. A plugin may have written it by hand, mistakes and all. */

import type { Loose } from "../common.ts";
import { isTable, numberOf, sameJson } from "./json.ts";

/** A `list` is typed with commas, and a `literal` is a TOML value that JSON cannot hold. */
export type Kind =
  | "choice"
  | "boolean"
  | "number"
  | "string"
  | "literal"
  | "list"
  | "array"
  | "object"
  | "union"
  | "json";

export interface Shape {
  kind: Kind;
  /** The schema, with `X | None` reduced to X. A union's models are its `branches`. */
  schema: Loose;
  nullable: boolean;
}

export interface Property extends Shape {
  name: string;
  required: boolean;
}

/** The key of a union's value that says which branch the user has picked. */
export const BRANCH = Symbol("branch");

export function shapeOf(given: unknown): Shape {
  let schema: Loose = isTable(given) ? given : {};
  let nullable = false;

  const { anyOf, oneOf, allOf, ...outer } = schema;
  const branches = [anyOf, oneOf, allOf].find(Array.isArray)?.filter(isTable) as
    | Loose[]
    | undefined;
  if (branches) {
    const real = branches.filter((branch) => branch.type !== "null");
    nullable = real.length < branches.length;
    // A branch's title names its class, not the field.
    if (real.length === 1) schema = { ...real[0], title: undefined, ...outer };
    else if (real.every((branch) => "const" in branch)) {
      schema = { ...outer, enum: real.map((branch) => branch.const) };
    } else if (real.every(isNumeric)) schema = { ...outer, type: ["integer", "number"] };
    else if (!allOf && real.every(hasProperties)) schema = { ...outer, branches: real };
  }
  if ("const" in schema) schema = { ...schema, enum: [schema.const] };
  if (Array.isArray(schema.type)) {
    const types = schema.type.filter((type: unknown) => type !== "null");
    nullable ||= types.length < schema.type.length;
    const isAnyNumber = sameJson(types.toSorted(), ["integer", "number"]);
    schema = { ...schema, type: isAnyNumber ? types : types.length === 1 ? types[0] : undefined };
  }
  return { kind: kindOf(schema), schema, nullable };
}

function isNumeric({ type }: Loose): boolean {
  return type === "number" || type === "integer" || sameJson(type, ["integer", "number"]);
}

function hasProperties(schema: Loose): boolean {
  return isTable(schema.properties) && Object.keys(schema.properties).length > 0;
}

function kindOf(schema: Loose): Kind {
  if (Array.isArray(schema.enum) && schema.enum.length) return "choice";
  if (schema.format === "toml") return "literal";
  if (schema.type === "boolean" || schema.type === "string") return schema.type;
  if (isNumeric(schema)) return "number";
  if (schema.type === "array" && schema.format === "commas") return "list";
  if (schema.type === "array" && isTable(schema.items)) return "array";
  if (Array.isArray(schema.branches)) return "union";
  return hasProperties(schema) ? "object" : "json";
}

export function propertiesOf(schema: Loose): Property[] {
  const required = Array.isArray(schema?.required) ? schema.required : [];
  return Object.entries(isTable(schema?.properties) ? schema.properties : {})
    .filter(([name]) => name !== "_ctx")
    .map(([name, each]) => ({ ...shapeOf(each), name, required: required.includes(name) }));
}

/** A copy of `schema` in which `change` has given some properties more keywords. */
export function withKeywords(schema: Loose, change: (property: Property) => object | false) {
  const changed = propertiesOf(schema).map((property) => [
    property.name,
    { ...schema.properties[property.name], ...change(property) },
  ]);
  return { ...schema, properties: Object.fromEntries(changed) };
}

/** The index of the branch that was picked, or else of the one that the value comes closest to. */
export function branchOf({ branches }: Loose, value: Loose): number {
  const misfits = branches.map((branch: Loose) =>
    Object.keys(value).filter((name) => {
      const { enum: choices } = shapeOf(branch.properties[name]).schema;
      return !(name in branch.properties) || choices?.includes?.(value[name]) === false;
    }).length
  );
  return value[BRANCH] ?? misfits.indexOf(Math.min(...misfits));
}

export function boundOf(schema: Loose, keyword: string): number | undefined {
  return numberOf(schema[keyword]);
}

/** What a field holds when it has to hold something. Undefined leaves its control blank. */
export function blankValue({ kind, schema }: Shape): unknown {
  if (schema.default != null) return schema.default;
  if (kind === "object") return withDefaults(schema, {});
  if (kind === "choice" && schema.enum.length === 1) return schema.enum[0];
  return kind === "boolean" ? false : kind === "array" ? [] : undefined;
}

/** `values`, with each property that they lack at its default. */
export function withDefaults(schema: Loose, values: Record<string, unknown>) {
  const filled = { ...values };
  for (const property of propertiesOf(schema)) {
    const { name, kind, required, nullable } = property;
    if (!Object.hasOwn(values, name)) {
      const needsValue = property.schema.default != null || (required && !nullable);
      filled[name] = needsValue ? blankValue(property) : undefined;
    }
    const value = filled[name];
    if (kind === "object" && isTable(value)) filled[name] = withDefaults(property.schema, value);
  }
  return filled;
}
