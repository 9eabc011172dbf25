/** What the character and plugins say. An image is only a link: loading it could carry words away. */

import type { ComponentChildren } from "preact";
import { renderMarkdown } from "../../kit/markdown.ts";
import { openExternal } from "../../surface/links.ts";
import { hasNetwork } from "../access/rights.ts";
import { plugins } from "../core/events.ts";
import { Markdown as AnyMarkdown } from "../ui/markdown.tsx";

const ADDRESS = String.raw`https?://(?:[^\s()]|\([^\s()]*\))+`;
/** `[title](url)`, or an address by itself, which ends before any punctuation or wide character. */
const LINK = new RegExp(
  String.raw`!?\[([^[\]\n]+)\]\((${ADDRESS})\)|(https?://[\w.~:/?#@!$&*+,;=%-]*[\w/=])`,
  "g",
);
const MIDDLE_BUTTON = 1;

export function Markdown({ text }: { text: string }) {
  return <AnyMarkdown text={text} class="chat-reply" breaks />;
}

interface ChatLinkProps {
  url: string;
  pluginId?: string;
  children: ComponentChildren;
}

/** If it is from a plugin that may not use the network, the user is asked before it opens. */
export function ChatLink({ url, pluginId, children }: ChatLinkProps) {
  function askFirst(event: MouseEvent) {
    const plugin = pluginId && plugins.value?.get(pluginId);
    const leaves = URL.parse(url, location.origin)?.origin !== location.origin;
    if (!pluginId || !leaves || (plugin && hasNetwork(plugin))) return;
    event.preventDefault();
    openExternal(url, true);
  }
  return (
    <a
      href={url}
      target="_blank"
      rel="noreferrer"
      onClick={askFirst}
      onAuxClick={(event) => event.button === MIDDLE_BUTTON && askFirst(event)}
      onContextMenu={askFirst}
    >
      {children}
    </a>
  );
}

/** A plugin's text, as it was written but for its links: as Markdown, `2*3*4` would read 234. */
export function LinkedText({ text, pluginId }: { text: string; pluginId?: string }) {
  const pieces = [];
  let end = 0;
  for (const { 0: whole, 1: title, 2: url = whole, index } of text.matchAll(LINK)) {
    const link = <ChatLink url={url} pluginId={pluginId}>{title ?? url}</ChatLink>;
    pieces.push(text.slice(end, index), link);
    end = index + whole.length;
  }
  return <p class="chat-text">{pieces}{text.slice(end)}</p>;
}

/** Each without its marks, for a toast or a notification. */
export const withoutMarkdown = (text: string) => renderMarkdown(text).textContent.trim();
export const withoutLinks = (text: string) => text.replace(LINK, (whole, title) => title ?? whole);
