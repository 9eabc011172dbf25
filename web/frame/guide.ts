/** The frame that shows a plugin's Markdown guide. Nothing in a guide runs or is fetched. */

import DOMPurify from "dompurify";
import { Marked, type Tokens } from "marked";
import { startFrame } from "./start.ts";
import "./guide.css";

const markdown = new Marked({
  // Without these two rules, HTML is read as ordinary text.
  tokenizer: { html: () => undefined, tag: () => undefined },
  walkTokens(token) {
    if (token.type !== "image") return;
    const { text, href } = token as Tokens.Image;
    const label = text || href;
    Object.assign(token, { type: "link", tokens: [{ type: "text", raw: label, text: label }] });
  },
});

/** The anchor that GitHub gives a heading, which is what guides link to. */
function anchorOf(heading: string): string {
  return heading.trim().toLowerCase().replace(/[^\p{L}\p{N}\s_-]/gu, "").replace(/\s/g, "-");
}

startFrame(({ source, title }, root) => {
  const html = markdown.parse(source.source, { async: false });
  const article = document.createElement("article");
  article.append(DOMPurify.sanitize(html, { RETURN_DOM_FRAGMENT: true })!);

  for (const link of article.querySelectorAll("a")) {
    const leadsSomewhere = /^(https?:|mailto:|#)/i.test(link.getAttribute("href") ?? "");
    if (!leadsSomewhere) link.replaceWith(...link.childNodes);
  }
  for (const heading of article.querySelectorAll("h1, h2, h3, h4, h5, h6")) {
    heading.id = anchorOf(heading.textContent);
  }
  for (const scroller of article.querySelectorAll<HTMLElement>("pre, table")) scroller.tabIndex = 0;
  for (const task of article.querySelectorAll("input")) {
    task.ariaLabel = task.parentElement!.textContent;
  }
  if (title && article.querySelector("h1")?.textContent !== title) {
    article.prepend(Object.assign(document.createElement("h1"), { textContent: title }));
  }
  root.replaceChildren(article);
});
