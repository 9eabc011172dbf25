/** What the user has not yet seen. The host keeps it, so every tab has the same. */

import type { HostEvents, InboxItem } from "../../replies.ts";
import { request } from "../../surface/request.ts";
import { Observable } from "./observable.ts";

/** Oldest first. */
export const inbox = new Observable<readonly InboxItem[]>([]);

/** The latest items that came while this page was open. */
export const arrivals = new Observable<readonly InboxItem[]>([]);

let isLoaded = false;

export function updateInbox({ fresh, inbox: changed, inbox_removed }: HostEvents): void {
  if (!(fresh || changed || inbox_removed)) return;
  const before = new Map(inbox.value.map((item) => [item.id, item]));
  const known = new Map(fresh ? [] : before);
  for (const id of inbox_removed ?? []) known.delete(id);
  for (const item of changed ?? []) known.set(item.id, item);
  inbox.set([...known.values()]);
  if (isLoaded) arrivals.set(inbox.value.filter(({ id, seen }) => !seen && !before.has(id)));
  isLoaded = true;
}

/** Whether the chat shows it in full. */
export function isInChat({ kind }: InboxItem): boolean {
  return kind === "speech" || kind === "push";
}

function tellHost(action: string) {
  return (items: readonly InboxItem[]): void => {
    const body = { ids: items.map(({ id }) => id) };
    // If the host is away, the items simply stay unread.
    if (items.length) request("POST", `/api/inbox/${action}`, body).catch(() => {});
  };
}

export const markSeen = tellHost("seen");
export const dismiss = tellHost("dismiss");
