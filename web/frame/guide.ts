/** The frame that shows a plugin's Markdown guide. */

import { renderMarkdown } from "../kit/markdown.ts";
import { startFrame } from "./start.ts";
import "./guide.css";

/** The anchor that GitHub gives a heading, which is what guides link to. */
function anchorOf(heading: string): string {
  return heading.trim().toLowerCase().replace(/[^\p{L}\p{N}\s_-]/gu, "").replace(/\s/g, "-");
}

startFrame(({ source, title }, root) => {
  const article = Object.assign(document.createElement("article"), { className: "markdown" });
  article.append(renderMarkdown(source.source));
  for (const heading of article.querySelectorAll("h1, h2, h3, h4, h5, h6")) {
    heading.id = anchorOf(heading.textContent);
  }
  if (title && article.querySelector("h1")?.textContent !== title) {
    article.prepend(Object.assign(document.createElement("h1"), { textContent: title }));
  }
  root.replaceChildren(article);
});
