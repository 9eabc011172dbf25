import { useLayoutEffect, useRef } from "preact/hooks";
import { renderMarkdown } from "../../kit/markdown.ts";

interface MarkdownProps {
  text: string;
  class: string;
  /** Keeps every line break. */
  breaks?: boolean;
}

/** A stranger's Markdown: nothing in it runs or is fetched, and its links open in a new tab. */
export function Markdown({ text, class: name, breaks }: MarkdownProps) {
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const content = renderMarkdown(text, { breaks });
    for (const link of content.querySelectorAll("a")) {
      Object.assign(link, { target: "_blank", rel: "noreferrer" });
    }
    root.current!.replaceChildren(content);
  }, [text]);
  return <div ref={root} class={`markdown ${name}`} />;
}
