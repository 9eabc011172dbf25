/**
 * From what a form holds to the JSON that it means, and what is wrong with it.
 *
 * A field holds the value that it was given until the user edits it, so an untouched one comes out
 * exactly as it went in.
 */

import { type Loose, messageOf } from "../common.ts";
import { word } from "../words.ts";
import { constraintsOf } from "./constraints.ts";
import { type Faults, pathTo } from "./faults.ts";
import { isTable, parseExact } from "./json.ts";
import { branchOf, propertiesOf, type Shape, shapeOf } from "./shape.ts";
import { t } from "./words.ts";

/** What the user has typed. Null stands for a number that the browser could not read. */
export class Typed {
  constructor(
    readonly text: string | null,
    readonly as: "string" | "number" | "literal" | "list" | "json",
  ) {}
}

/** Config is saved as TOML, which has no null, and in which 1.0 must stay a float. */
type Purpose = "arguments" | "config";

/** The only key of a table that stands for a TOML value, such as a date. */
export const LITERAL = "$toml";

const NUMBER = /^([-+]?)0*(\d*)(?:(\.)(\d*))?(e[-+]?\d+)?$/i;
const PLAIN_FORMATS = [undefined, "textarea", "multiline", "password"];

class Fault extends Error {}

/** What was typed stands for no value at all. */
class Unreadable extends Fault {}

function readNumber(text: string, schema: Loose, purpose: Purpose): unknown {
  const [, sign, whole, point, fraction, exponent = ""] = NUMBER.exec(text) ?? [];
  const value = Number(text);
  if (sign === undefined || !Number.isFinite(value)) throw new Unreadable(t("notNumber"));
  const digits = `${sign === "-" ? sign : ""}${whole || 0}`;
  if (schema.type === "integer") {
    if (!Number.isInteger(value)) throw new Unreadable(t("notInteger"));
    return parseExact(String(BigInt(exponent ? value : digits)));
  }
  const isFloat = point || (purpose === "config" && schema.type === "number");
  return parseExact(digits + (isFloat ? `.${fraction || 0}` : "") + exponent);
}

function readJson(text: string, schema: Loose): unknown {
  let value: unknown;
  try {
    value = parseExact(text);
  } catch (error) {
    if (schema.type === undefined && !/^\s*[[{"]/.test(text)) return text;
    throw new Unreadable(t("notJson", { cause: messageOf(error) }));
  }
  if (schema.type === "object" && !isTable(value)) throw new Unreadable(t("notObject"));
  if (schema.type === "array" && !Array.isArray(value)) throw new Unreadable(t("notArray"));
  return value;
}

function readList(text: string, schema: Loose, purpose: Purpose): unknown[] {
  const items = shapeOf(schema.items);
  return text.split(/[,，、]/).map((part) => part.trim()).filter(Boolean)
    .map((part) => items.kind === "number" ? readNumber(part, items.schema, purpose) : part);
}

/** Whether a text box that was cleared means "", rather than that nothing is given. */
function meansEmptyText({ schema, nullable }: Shape, purpose: Purpose): boolean {
  const isAllowed = PLAIN_FORMATS.includes(schema.format) &&
    constraintsOf(schema).every(({ allows }) => allows(""));
  if (purpose === "config") return !nullable || (isAllowed && schema.default != null);
  return isAllowed && !nullable && !!schema.default;
}

/** Undefined if it is blank. */
function read({ text, as }: Typed, shape: Shape, purpose: Purpose): unknown {
  if (text === null) throw new Unreadable(t("notNumber"));
  if (as === "string") return text || meansEmptyText(shape, purpose) ? text : undefined;
  if (!text.trim()) return as === "list" && shape.schema.default?.length ? [] : undefined;
  if (as === "literal") return { [LITERAL]: text.trim() };
  if (as === "list") return readList(text, shape.schema, purpose);
  if (as === "number") return readNumber(text, shape.schema, purpose);
  const value = readJson(text, shape.schema);
  if (purpose === "config" && value !== null && hasNull(value)) throw new Fault(t("noNull"));
  return value;
}

function hasNull(value: unknown): boolean {
  return value === null || (typeof value === "object" && Object.values(value).some(hasNull));
}

/** In the value, undefined is a field that is left out, and null one that is None. */
export function settle(schema: Loose, draft: unknown, purpose: Purpose) {
  const faults: Faults = {};
  let isReadable = true;

  function visit(shape: Shape, held: unknown, path: string, required: boolean): unknown {
    let value: unknown;
    try {
      value = held instanceof Typed ? read(held, shape, purpose) : inside(shape, held, path);
      if (value === undefined || (value === null && purpose === "config")) {
        return blank(shape, required);
      }
      const isDefault = value === shape.schema.default;
      if (isDefault && value === "" && !required && purpose === "arguments") return undefined;
      const broken = !isDefault && constraintsOf(shape.schema).find((it) => !it.allows(value));
      if (broken) throw new Fault(broken.text);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      faults[path] = error.message;
      isReadable &&= !(error instanceof Unreadable);
    }
    return value;
  }

  function blank({ schema, nullable }: Shape, required: boolean): null | undefined {
    const hasDefault = schema.default != null;
    if (required && (!nullable || purpose === "config")) throw new Fault(word("required"));
    if (!nullable) return undefined;
    if (purpose === "arguments") return required || hasDefault ? null : undefined;
    if (hasDefault) throw new Fault(t("cannotUnset", { value: JSON.stringify(schema.default) }));
    return null;
  }

  function inside({ kind, schema }: Shape, held: unknown, path: string): unknown {
    if (kind === "array" && Array.isArray(held)) {
      const items = shapeOf(schema.items);
      return held.map((item, index) => visit(items, item, pathTo(path, index), true));
    }
    if (!isTable(held) || (kind !== "object" && kind !== "union")) return held;
    const model = kind === "union" ? schema.branches[branchOf(schema, held)] : schema;
    const settled = propertiesOf(model).map((property) => {
      const { name, required } = property;
      // An item of a list is not filled with its defaults, and what it lacks stays out.
      if (!required && !Object.hasOwn(held, name)) return [name, undefined];
      return [name, visit(property, held[name], pathTo(path, name), required)];
    });
    return Object.fromEntries([...Object.entries(held), ...settled]);
  }

  const root: Shape = { kind: "object", schema: { ...schema, type: "object" }, nullable: false };
  const value = (visit(root, draft, "", false) ?? {}) as Record<string, unknown>;
  return { value, faults, isReadable, isValid: !Object.keys(faults).length };
}
