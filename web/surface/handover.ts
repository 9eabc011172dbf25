/** Readies a plugin's own origin for its static pages. The other end is the host's handover.html. */

import { words } from "../kit/words.ts";
import type { PageAccess } from "../replies.ts";
import { request } from "./request.ts";

const ANSWER_MS = 15_000;

const t = words({
  silent: [
    "{origin}, where this plugin's pages are served, does not answer.",
    "このプラグインのページを配信する {origin} が応答しません。",
    "提供此插件页面的 {origin} 没有响应。",
  ],
});

/** Behind a public name, pages have no origin of their own, and so nowhere to keep a key. */
export function isSandboxed(access: PageAccess): boolean {
  return access.origin === location.origin;
}

/** What the host's prelude.js reads from the name of a sandboxed frame, or a tab's fragment. */
export function keyNote(access: PageAccess, more: Record<string, string>): string {
  return String(new URLSearchParams({ nekohost_key: access.key, ...more }));
}

/** Gives the origin its key and, once, what pages stored while they all shared an origin. */
export async function preparePages(pluginId: string): Promise<PageAccess> {
  const reply = await request("POST", `/api/plugins/${encodeURIComponent(pluginId)}/page-access`);
  const access: PageAccess = await reply.json();
  if (isSandboxed(access)) return access;
  // Noted here, so that a page that clears its storage does not get the old items again.
  const done = `nekohost.inherited.${access.origin}`;
  const from = !localStorage.getItem(done) && access.inherits_from;
  const inherited = from ? await ask(from, { type: "read" }) : [];
  const { key, network } = access;
  await ask(access.origin, { type: "store", key, inherited, network });
  if (from) localStorage.setItem(done, from);
  return access;
}

function ask(origin: string, message: object): Promise<unknown> {
  const { promise, resolve, reject } = Promise.withResolvers();
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => data.error ? reject(new Error(data.error)) : resolve(data.result);
  const timer = setTimeout(() => reject(new Error(t("silent", { origin }))), ANSWER_MS);

  const frame = document.createElement("iframe");
  frame.hidden = true;
  frame.src = `${origin}/assets/page/handover.html`;
  frame.onload = () => frame.contentWindow!.postMessage(message, origin, [port2]);
  document.head.append(frame);
  return promise.finally(() => {
    clearTimeout(timer);
    port1.close();
    frame.remove();
  });
}
