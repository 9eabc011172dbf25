/** Markdown that nobody has vetted: nothing in it runs, and nothing is fetched for it. */

import DOMPurify from "dompurify";
import { Marked, type Tokens } from "marked";
import "./styles/markdown.css";

const markdown = new Marked({
  // A rule that gives `undefined` leaves the text as it is, and `false` has the usual rule read it.
  tokenizer: {
    html: () => undefined,
    tag: () => undefined,
    // A lone tilde ends a playful sentence or joins a range, and a star after a digit multiplies.
    del: (source) => source.startsWith("~~") ? false : undefined,
    emStrong: (source, _, before = "") =>
      /^\d\*[^*]/.test(before + source.slice(0, 2)) ? undefined : false,
  },
  walkTokens(token) {
    if (token.type !== "image") return;
    const { text, href } = token as Tokens.Image;
    const label = text || href;
    Object.assign(token, { type: "link", tokens: [{ type: "text", raw: label, text: label }] });
  },
});

/** The content for an element of class `markdown`. With `breaks`, every line break is kept. */
export function renderMarkdown(source: string, { breaks = false } = {}): DocumentFragment {
  const html = markdown.parse(source, { async: false, breaks });
  const content = DOMPurify.sanitize(html, { RETURN_DOM_FRAGMENT: true })!;
  for (const link of content.querySelectorAll("a")) {
    const leadsSomewhere = /^(https?:|mailto:|#)/i.test(link.getAttribute("href") ?? "");
    if (!leadsSomewhere) link.replaceWith(...link.childNodes);
  }
  for (const scroller of content.querySelectorAll<HTMLElement>("pre, table")) scroller.tabIndex = 0;
  for (const task of content.querySelectorAll("input")) {
    task.ariaLabel = task.parentElement!.textContent;
  }
  return content;
}
