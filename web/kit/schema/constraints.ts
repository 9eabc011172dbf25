/** The limits that a schema sets on a value, each with the words that say so. */

import type { Loose } from "../common.ts";
import { numberOf } from "./json.ts";
import { boundOf } from "./shape.ts";
import { t } from "./words.ts";

const ofNumber =
  (test: (value: number, limit: number) => boolean) => (value: unknown, limit: number) =>
    numberOf(value) === undefined || test(numberOf(value)!, limit);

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
