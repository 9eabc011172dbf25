/** From what a form holds to the JSON that it means, and what is wrong with it. */

import { messageOf } from "../../kit/common.ts";
import type { Loose } from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import { isTable, parseJson } from "../core/json.ts";
import { boundOf, propertiesOf, type Shape, shapeOf } from "./schema.ts";
import { t } from "./words.ts";

/** A number or JSON as it was typed. Null stands for text that the browser could not read. */
export class Typed {
  constructor(readonly text: string | null, readonly as: "number" | "json") {}
}

/** By dotted path, as the host reports them too. */
export type Faults = Record<string, string>;

const ofNumber =
  (test: (value: number, limit: number) => boolean) => (value: unknown, limit: number) =>
    typeof value !== "number" || test(value, limit);

const RULES = {
  minimum: ofNumber((value, limit) => value >= limit),
  exclusiveMinimum: ofNumber((value, limit) => value > limit),
  maximum: ofNumber((value, limit) => value <= limit),
  exclusiveMaximum: ofNumber((value, limit) => value < limit),
  multipleOf: ofNumber((value, limit) =>
    Math.abs(value / limit - Math.round(value / limit)) < 1e-9
  ),
  minLength: (value: unknown, limit: number) =>
    typeof value !== "string" || [...value].length >= limit,
  maxLength: (value: unknown, limit: number) =>
    typeof value !== "string" || [...value].length <= limit,
  minItems: (value: unknown, limit: number) => !Array.isArray(value) || value.length >= limit,
  maxItems: (value: unknown, limit: number) => !Array.isArray(value) || value.length <= limit,
};

interface Constraint {
  text: string;
  allows: (value: unknown) => boolean;
}

export function constraintsOf(schema: Loose): Constraint[] {
  const constraints = (Object.keys(RULES) as (keyof typeof RULES)[]).flatMap((keyword) => {
    const limit = boundOf(schema, keyword);
    if (limit === undefined) return [];
    return {
      text: t(keyword, { limit }),
      allows: (value: unknown) => RULES[keyword](value, limit),
    };
  });
  if (typeof schema.pattern === "string") {
    const allows = (value: unknown) => typeof value !== "string" || matches(schema.pattern, value);
    constraints.push({ text: t("pattern", { limit: schema.pattern }), allows });
  }
  return constraints;
}

/** A pattern that would mean something else here than in Python is left to the plugin. */
function matches(pattern: string, text: string): boolean {
  if (/\\[wWdDbB]/.test(pattern) && /\P{ASCII}/u.test(text)) return true;
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    return true;
  }
}

class Fault extends Error {}

function readNumber(text: string, schema: Loose): unknown {
  const value = Number(text);
  if (!Number.isFinite(value)) throw new Fault(t("notNumber"));
  if (schema.type === "integer" && !Number.isInteger(value)) throw new Fault(t("notInteger"));
  return /^-?[1-9]\d*$/.test(text) ? parseJson(text) : value;
}

function readJson(text: string, schema: Loose): unknown {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    if (schema.type === undefined && !/^\s*[[{"]/.test(text)) return text;
    throw new Fault(t("notJson", { cause: messageOf(error) }));
  }
  if (schema.type === "object" && !isTable(value)) throw new Fault(t("notObject"));
  if (schema.type === "array" && !Array.isArray(value)) throw new Fault(t("notArray"));
  return value;
}

function read({ text, as }: Typed, schema: Loose): unknown {
  if (text === null) throw new Fault(t("notNumber"));
  if (!text.trim()) return undefined;
  return as === "number" ? readNumber(text, schema) : readJson(text, schema);
}

/** With `keepsEmptyText`, a text box that was cleared means "", not that nothing was given. */
export function settle(schema: Loose, draft: unknown, { keepsEmptyText = false } = {}) {
  const faults: Faults = {};

  function visit(shape: Shape, held: unknown, path: string[], required: boolean): unknown {
    try {
      const value = held instanceof Typed ? read(held, shape.schema) : inside(shape, held, path);
      const hasDefault = shape.schema.default != null && shape.schema.default !== "";
      const isBlank = value === "" && !keepsEmptyText && (required || !hasDefault);
      if (value === undefined || isBlank) {
        if (shape.nullable) return required || hasDefault ? null : undefined;
        if (required) throw new Fault(word("required"));
        return undefined;
      }
      const broken = constraintsOf(shape.schema).find(({ allows }) => !allows(value));
      if (broken) throw new Fault(broken.text);
      return value;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      faults[path.join(".")] = error.message;
    }
  }

  function inside({ kind, schema }: Shape, held: unknown, path: string[]): unknown {
    if (kind === "array" && Array.isArray(held)) {
      const items = shapeOf(schema.items);
      return held.map((item, index) => visit(items, item, [...path, String(index)], true));
    }
    if (kind !== "object" || !isTable(held)) return held;
    const settled = propertiesOf(schema).map((property) => {
      const { name, required } = property;
      return [name, visit(property, held[name], [...path, name], required)];
    });
    return { ...held, ...Object.fromEntries(settled) };
  }

  const root: Shape = { kind: "object", schema: { ...schema, type: "object" }, nullable: false };
  const value = (visit(root, draft, [], false) ?? {}) as Record<string, unknown>;
  return { value, faults, isValid: !Object.keys(faults).length };
}
