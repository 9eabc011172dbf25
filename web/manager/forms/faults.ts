import type { Faults } from "../../kit/schema/faults.ts";
import { fieldText } from "../messages/fields.ts";

/** What a plugin has said of some fields, in the viewer's language. */
export function refusedFields(fields: Record<string, unknown>): Faults {
  return Object.fromEntries(
    Object.entries(fields).map(([at, why]) => [at, fieldText(String(why))]),
  );
}
