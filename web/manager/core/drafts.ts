/**
 * What the user has typed or attached, and not yet saved or sent.
 *
 * A draft outlives its view and a change of language. It is held in memory, since it may be a
 * password or a file, so the page asks before it is closed.
 */

import { plugins } from "./events.ts";
import { Observable, useObservable } from "./observable.ts";

/** From the general to the particular: `["chat"]`, `["plugin", id, "config", profile, "toml"]`. */
export type DraftKey = readonly string[];

interface Draft {
  key: DraftKey;
  value: unknown;
  isUnsaved: boolean;
}

type Update<Value> = Value | undefined | ((held: Value | undefined) => Value | undefined);

const drafts = new Observable<ReadonlyMap<string, Draft>>(new Map());

/** A plugin that is gone keeps its drafts, since it may be back, as one on a node is after a restart. */
function warnsOnClose({ key: [scope, pluginId], isUnsaved }: Draft): boolean {
  return isUnsaved && (scope !== "plugin" || !!plugins.value?.has(pluginId!));
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.value.values()].some(warnsOnClose)) event.preventDefault();
});

function startsWith(key: DraftKey, prefix: DraftKey): boolean {
  return prefix.every((part, at) => key[at] === part);
}

/**
 * Like `useState`, and the setter still works once the view is gone. `undefined` discards.
 *
 * `isUnsaved` says whether closing the page would lose anything; by default any draft would.
 */
export function useDraft<Value>(key: DraftKey, isUnsaved: (value: Value) => boolean = () => true) {
  const id = JSON.stringify(key);
  const read = () => drafts.value.get(id)?.value as Value | undefined;
  function set(update: Update<Value>): void {
    const value = update instanceof Function ? update(read()) : update;
    const all = new Map(drafts.value);
    if (value === undefined) all.delete(id);
    else all.set(id, { key, value, isUnsaved: isUnsaved(value) });
    drafts.set(all);
  }
  return [useObservable(drafts, read), set] as const;
}

export function discardDrafts(prefix: DraftKey): void {
  drafts.set(new Map([...drafts.value].filter(([, { key }]) => !startsWith(key, prefix))));
}

/** The rest of each key that starts with `prefix`. */
export function useDraftKeys(prefix: DraftKey): DraftKey[] {
  return [...useObservable(drafts).values()]
    .filter(({ key }) => startsWith(key, prefix))
    .map(({ key }) => key.slice(prefix.length));
}
