/** How `ActionForm` turns a parameter into what its control holds, and back. */

import { word } from "../words.ts";
import type { JsonSchema } from "./types.ts";

type Input = string | boolean;

/** `enum`, or the JSON type; a parameter that may also be null counts as its other type. */
export function kindOf(schema: JsonSchema): string {
  if (schema.enum) return "enum";
  const types = [schema.type ?? schema.anyOf?.map((option: JsonSchema) => option.type)].flat();
  return types.find((type) => type && type !== "null") ?? "string";
}

export function initialInput(schema: JsonSchema): Input {
  const value = schema.default;
  if (kindOf(schema) === "boolean") return !!value;
  if (Array.isArray(value)) return value.join(", ");
  return value && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

/** The value that the text stands for, or undefined if the schema allows none. */
function parse(schema: JsonSchema, text: string): unknown {
  switch (kindOf(schema)) {
    case "enum":
      return schema.enum!.find((choice) => String(choice) === text);
    case "integer":
      return Number.isInteger(Number(text)) ? Number(text) : undefined;
    case "number":
      return Number.isFinite(Number(text)) ? Number(text) : undefined;
    case "array": {
      const parts = text.split(/[,，、]/).map((part) => part.trim()).filter(Boolean);
      const items = parts.map((part) => parse(schema.items ?? {}, part));
      return items.includes(undefined) ? undefined : items;
    }
    case "object":
      try {
        const value = JSON.parse(text);
        return typeof value === "object" ? value : undefined;
      } catch {
        return undefined;
      }
    default:
      return text;
  }
}

export function readInput(
  schema: JsonSchema,
  input: Input,
  required: boolean,
): { value: unknown; problem?: string } {
  if (typeof input === "boolean") return { value: input };
  if (!input.trim()) return { value: "", problem: required ? word("required") : undefined };
  const value = parse(schema, input);
  return { value, problem: value === undefined ? word("invalid") : undefined };
}
