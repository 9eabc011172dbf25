/** Unsaved edits of config. They outlive their editor, and the page asks before it is closed. */

import { plugins } from "../core/events.ts";
import { Observable, useObservable } from "../core/observable.ts";

/** The base file, or a profile, of one plugin. */
export interface LayerId {
  pluginId: string;
  profile: string;
}

interface Draft extends LayerId {
  editor: "form" | "toml";
  edit: unknown;
}

const drafts = new Observable<Draft[]>([]);

addEventListener("beforeunload", (event) => {
  if (drafts.value.some(({ pluginId }) => plugins.value?.has(pluginId))) event.preventDefault();
});

function isOf(draft: Draft, { pluginId, profile }: LayerId): boolean {
  return draft.pluginId === pluginId && draft.profile === profile;
}

/** Like `useState`. Setting `undefined` discards the edit. */
export function useDraft<Edit>(layer: LayerId, editor: Draft["editor"]) {
  const isMine = (draft: Draft) => isOf(draft, layer) && draft.editor === editor;
  function set(edit: Edit | undefined) {
    const others = drafts.value.filter((draft) => !isMine(draft));
    drafts.set(edit ? [...others, { ...layer, editor, edit }] : others);
  }
  return [useObservable(drafts, (all) => all.find(isMine)?.edit as Edit | undefined), set] as const;
}

export function discardDrafts(layer: LayerId): void {
  drafts.set(drafts.value.filter((draft) => !isOf(draft, layer)));
}

export function useDraftsOf(pluginId: string): Draft[] {
  return useObservable(drafts).filter((draft) => draft.pluginId === pluginId);
}
