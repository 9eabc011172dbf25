import { useLayoutEffect, useRef } from "preact/hooks";
import { renderMarkdown } from "../../kit/markdown.ts";

/** A model's or a plugin's text. An image is only a link: loading it could carry words away. */
export function Markdown({ text }: { text: string }) {
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const content = renderMarkdown(text, { breaks: true });
    for (const link of content.querySelectorAll("a")) {
      Object.assign(link, { target: "_blank", rel: "noreferrer" });
    }
    root.current!.replaceChildren(content);
  }, [text]);
  return <div ref={root} class="markdown chat-reply" />;
}

/** The same without its marks, for a toast or a notification. */
export function plainText(text: string): string {
  return renderMarkdown(text).textContent.trim();
}
