/** What the config form sends: only what differs, so that a default stays a default. */

import type { Loose } from "../../kit/index.ts";
import { pathTo } from "../../kit/schema/faults.ts";
import { isTable, sameJson } from "../../kit/schema/json.ts";
import { LITERAL } from "../../kit/schema/settle.ts";
import { propertiesOf, withKeywords } from "../../kit/schema/shape.ts";

export type Table = Record<string, unknown>;

/**
 * `before` and `after` are settled forms, and `stored` is what the config has of them. A blank
 * field is taken out of the layer, and one that is null is also hidden in the layers below.
 */
export function patchBetween(schema: Loose, stored: Table, before: Table, after: Table): Table {
  const changes = propertiesOf(schema).flatMap(({ name, kind, schema, required }) => {
    const [old, value] = [before[name], after[name]];
    const isOwed = required && !(name in stored) && value != null;
    // A table that is not stored is the class's default, and nothing would be merged into it.
    if (kind === "object" && isTable(stored[name]) && isTable(old) && isTable(value)) {
      const patch = patchBetween(schema, stored[name], old, value);
      return Object.keys(patch).length ? [[name, patch]] : [];
    }
    if (!isOwed && sameJson(old ?? null, value ?? null)) return [];
    if (value == null) return [[name, value === null ? null : "__DELETE__"]];
    const isWhole = isTable(value) && !(LITERAL in value);
    return [[name, withoutNulls(isWhole ? { ...value, __replace__: true } : value)]];
  });
  return Object.fromEntries(changes);
}

/** The dotted paths at which one patch would undo another. */
export function clashes(mine: Table, theirs: Table, parent = ""): string[] {
  const merges = (value: unknown): value is Table =>
    isTable(value) && !("__replace__" in value) && !(LITERAL in value);
  return Object.keys(mine).filter((name) => Object.hasOwn(theirs, name)).flatMap((name) => {
    const [own, other, path] = [mine[name], theirs[name], pathTo(parent, name)];
    if (merges(own) && merges(other)) return clashes(own, other, path);
    return sameJson(own, other) ? [] : [path];
  });
}

/** TOML has no null. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isTable(value)) return value;
  const kept = Object.entries(value).filter(([, item]) => item != null);
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutNulls(item)]));
}

/** The schema, with the value that each field goes back to when it is left blank as its default. */
export function withInherited(schema: Loose, stored: Table, inherited: Table): Loose {
  return withKeywords(schema, ({ name, kind, nullable, schema }) => {
    const [own, below] = [stored[name], inherited[name]];
    if (nullable || own === undefined || below === undefined) return false;
    if (kind === "object" && isTable(own) && isTable(below)) {
      return withInherited(schema, own, below);
    }
    return (kind === "number" || kind === "literal") && { default: below };
  });
}
