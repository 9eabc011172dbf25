/** JSON that keeps integers beyond 2^53, such as chat platforms' ids, digit for digit. */

import type { Loose } from "../../kit/index.ts";

const json = JSON as Loose;

export function parseJson(text: string): Loose {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return json.parse(text, (_key: string, value: unknown, { source }: { source?: string }) => {
    const isLong = typeof value === "number" && !Number.isSafeInteger(value) &&
      /^-?\d+$/.test(source!);
    return isLong ? json.rawJSON(source) : value;
  });
}

export function isLongInteger(value: unknown): boolean {
  return typeof value === "object" && json.isRawJSON(value);
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return !!value && typeof value === "object" && !Array.isArray(value) && !isLongInteger(value);
}

export function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
