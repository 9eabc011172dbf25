/** Which control a JSON Schema calls for. A plugin may have written it by hand, mistakes and all. */

import type { Loose } from "../../kit/index.ts";
import { isTable } from "../core/json.ts";

export type Kind = "choice" | "boolean" | "number" | "string" | "array" | "object" | "json";

export interface Shape {
  kind: Kind;
  /** The schema, with `X | None` reduced to X. */
  schema: Loose;
  nullable: boolean;
}

export interface Property extends Shape {
  name: string;
  required: boolean;
}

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
    if (real.length === 1) schema = { ...real[0], ...outer };
    else if (real.every((branch) => "const" in branch)) {
      schema = { ...outer, enum: real.map((branch) => branch.const) };
    }
  }
  if ("const" in schema) schema = { ...schema, enum: [schema.const] };
  if (Array.isArray(schema.type)) {
    const types = schema.type.filter((type: unknown) => type !== "null");
    nullable ||= types.length < schema.type.length;
    schema = { ...schema, type: types.length === 1 ? types[0] : undefined };
  }
  return { kind: kindOf(schema), schema, nullable };
}

function kindOf(schema: Loose): Kind {
  if (Array.isArray(schema.enum) && schema.enum.length) return "choice";
  if (schema.type === "boolean" || schema.type === "string") return schema.type;
  if (schema.type === "number" || schema.type === "integer") return "number";
  if (schema.type === "array" && isTable(schema.items)) return "array";
  const hasProperties = isTable(schema.properties) && Object.keys(schema.properties).length > 0;
  return hasProperties ? "object" : "json";
}

export function propertiesOf(schema: Loose): Property[] {
  const required = Array.isArray(schema?.required) ? schema.required : [];
  return Object.entries(isTable(schema?.properties) ? schema.properties : {})
    .filter(([name]) => name !== "_ctx")
    .map(([name, each]) => ({ ...shapeOf(each), name, required: required.includes(name) }));
}

export function boundOf(schema: Loose, keyword: string): number | undefined {
  return typeof schema[keyword] === "number" ? schema[keyword] : undefined;
}

/** What a field holds when it has to hold something. Undefined leaves its control blank. */
export function blankValue({ kind, schema }: Shape): unknown {
  if (schema.default != null) return schema.default;
  if (kind === "object") return withDefaults(schema, {});
  return kind === "boolean" ? false : kind === "array" ? [] : undefined;
}

/** `values`, with each property that they lack at its default. */
export function withDefaults(schema: Loose, values: Record<string, unknown>) {
  const filled = { ...values };
  for (const property of propertiesOf(schema)) {
    const { name, kind, required, nullable } = property;
    if (!Object.hasOwn(values, name)) {
      const isDue = property.schema.default != null || (required && !nullable);
      filled[name] = isDue ? blankValue(property) : undefined;
    }
    const value = filled[name];
    if (kind === "object" && isTable(value)) filled[name] = withDefaults(property.schema, value);
  }
  return filled;
}
