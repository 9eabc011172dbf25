/** What the character and plugins say. An image is only a link: loading it could carry words away. */

import { renderMarkdown } from "../../kit/markdown.ts";
import { Markdown as AnyMarkdown } from "../ui/markdown.tsx";

const ADDRESS = String.raw`https?://(?:[^\s()]|\([^\s()]*\))+`;
/** `[title](url)`, or an address by itself, which ends before any punctuation or wide character. */
const LINK = new RegExp(
  String.raw`!?\[([^[\]\n]+)\]\((${ADDRESS})\)|(https?://[\w.~:/?#@!$&*+,;=%-]*[\w/=])`,
  "g",
);

export function Markdown({ text }: { text: string }) {
  return <AnyMarkdown text={text} class="chat-reply" breaks />;
}

/** A plugin's text, as it was written but for its links: as Markdown, `2*3*4` would read 234. */
export function LinkedText({ text }: { text: string }) {
  const pieces = [];
  let end = 0;
  for (const { 0: whole, 1: title, 2: url = whole, index } of text.matchAll(LINK)) {
    const link = <a href={url} target="_blank" rel="noreferrer">{title ?? url}</a>;
    pieces.push(text.slice(end, index), link);
    end = index + whole.length;
  }
  return <p class="chat-text">{pieces}{text.slice(end)}</p>;
}

/** Each without its marks, for a toast or a notification. */
export const withoutMarkdown = (text: string) => renderMarkdown(text).textContent.trim();
export const withoutLinks = (text: string) => text.replace(LINK, (whole, title) => title ?? whole);
