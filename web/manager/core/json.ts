/** The JSON of the host's replies and requests. */

import type { Loose } from "../../kit/index.ts";
import { isExactNumber, isTable, numberOf, parseExact } from "../../kit/schema/json.ts";

const SENT_BACK = ["default", "enum", "const"];

// This is how a panel's long integers arrive, on their way to the host.
Object.defineProperty(BigInt.prototype, "toJSON", {
  value(this: bigint) {
    return parseExact(String(this));
  },
});

/** Long integers stay exact, and so do the values in a schema. */
export function parseJson(text: string): Loose {
  const needsCare = /\d{16}/.test(text) || text.includes('"default"');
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
