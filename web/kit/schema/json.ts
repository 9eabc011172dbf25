/** JSON that keeps a number as it was written: a chat platform's long id, or the `.0` of a float. */

import type { Loose } from "../common.ts";

const json = JSON as Loose;
const SENT_BACK = ["default", "enum", "const"];

/** With every number exact, for a form to hold. Such a number is no `number`: see `numberOf`. */
export function parseExact(text: string): Loose {
  return json.parse(text, (_key: string, value: unknown, { source }: { source?: string }) => {
    const isAltered = typeof value === "number" && value % 1 === 0 && String(value) !== source;
    return isAltered ? json.rawJSON(source) : value;
  });
}

function isExactNumber(value: unknown): value is { rawJSON: string } {
  return typeof value === "object" && json.isRawJSON(value);
}

export function numberOf(value: unknown): number | undefined {
  if (isExactNumber(value)) return Number(value.rawJSON);
  return typeof value === "number" ? value : undefined;
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return !!value && typeof value === "object" && !Array.isArray(value) && !isExactNumber(value);
}

export function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** For the host's replies. Long integers stay exact, and so do the values in a schema. */
export function parseJson(text: string): Loose {
  const needsCare = /\d{16}/.test(text) || SENT_BACK.some((key) => text.includes(`"${key}":`));
  return needsCare ? withPlainFloats(parseExact(text)) : JSON.parse(text);
}

function withPlainFloats(value: Loose): unknown {
  if (isExactNumber(value)) return /^-?\d+$/.test(value.rawJSON) ? value : numberOf(value);
  if (!isTable(value) && !Array.isArray(value)) return value;
  for (const key of Object.keys(value)) {
    if (!SENT_BACK.includes(key)) (value as Loose)[key] = withPlainFloats((value as Loose)[key]);
  }
  return value;
}
