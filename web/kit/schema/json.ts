/** JSON that keeps a number as it was written: a chat platform's long id, or the `.0` of a float. */

import type { Loose } from "../common.ts";

const json = JSON as Loose;

/** With every number exact, for a form to hold. Such a number is no `number`: see `numberOf`. */
export function parseExact(text: string): Loose {
  return json.parse(text, (_key: string, value: unknown, { source }: { source?: string }) => {
    const isAltered = typeof value === "number" && value % 1 === 0 && String(value) !== source;
    return isAltered ? json.rawJSON(source) : value;
  });
}

export function isExactNumber(value: unknown): value is { rawJSON: string } {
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

/** Plain data that a frame can post to its page. A long integer travels as a `BigInt`. */
export function postable(value: unknown): Loose {
  return json.parse(JSON.stringify(value), (_key: string, item: unknown, { source }: Loose) => {
    const isLong = typeof item === "number" && !Number.isSafeInteger(item);
    return isLong && /^-?\d+$/.test(source) ? BigInt(source) : item;
  });
}
