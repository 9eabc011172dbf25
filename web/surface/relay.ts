/** Carries messages of a plugin's own kinds from any of its frames to its static pages. */

const MAX_WAITING = 100;

interface Party {
  pluginId: string;
  surfaceId: string;
}

const pages = new Map<(message: unknown) => void, Party>();
let waiting: (Party & { message: unknown })[] = [];

function areSiblings(one: Party, other: Party): boolean {
  return one.pluginId === other.pluginId && one.surfaceId !== other.surfaceId;
}

export function relay(sender: Party, message: unknown): void {
  const receivers = [...pages].filter(([, page]) => areSiblings(page, sender));
  for (const [deliver] of receivers) deliver(message);
  if (!receivers.length) waiting = [...waiting, { ...sender, message }].slice(-MAX_WAITING);
}

/** Delivers what was waiting for this page, then what comes, until the returned function runs. */
export function receiveRelayed(page: Party, deliver: (message: unknown) => void): () => void {
  for (const item of waiting) if (areSiblings(item, page)) deliver(item.message);
  waiting = waiting.filter((item) => !areSiblings(item, page));
  pages.set(deliver, page);
  return () => pages.delete(deliver);
}
