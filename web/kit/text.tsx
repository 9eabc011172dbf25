import { useRef } from "preact/hooks";
import { type BaseProps, classes, display } from "./common.ts";
import { type FollowProps, useScrollToBottom } from "./hooks.ts";

export function Heading(
  { as: Tag = "h2", className, children }: BaseProps & { as?: `h${1 | 2 | 3 | 4 | 5 | 6}` },
) {
  return <Tag class={classes("neko-heading", className)}>{children}</Tag>;
}

export function Text({ className, children }: BaseProps) {
  return <p class={classes("neko-text", className)}>{children}</p>;
}

export function CodeBlock({ className, children }: BaseProps) {
  return <pre class={classes("neko-code", className)} tabIndex={0}>{children}</pre>;
}

export function JsonView(
  { data, value, className }: BaseProps & { data?: unknown; value?: unknown },
) {
  return (
    <CodeBlock className={classes("neko-json-view", className)}>
      {JSON.stringify(data ?? value ?? null, null, 2)}
    </CodeBlock>
  );
}

export interface TextBlockProps extends BaseProps {
  text?: unknown;
  value?: unknown;
}

/** Text with its line breaks kept. */
export function TextBlock({ text, value, className, children }: TextBlockProps) {
  return (
    <div class={classes("neko-text-block", className)}>{display(text ?? value) ?? children}</div>
  );
}

/** Shows Markdown source as plain text. A guide surface renders it. */
export function Markdown({ source, className, ...rest }: TextBlockProps & { source?: string }) {
  return <TextBlock value={source} className={classes("neko-markdown", className)} {...rest} />;
}

export function LogViewer({ autoScroll = true, ...props }: TextBlockProps & FollowProps) {
  const log = useRef<HTMLPreElement>(null);
  const content = props.text ?? props.value;
  const text = Array.isArray(content) ? content.map(display).join("\n") : display(content);
  const follow = { enabled: autoScroll, behavior: props.scrollBehavior };
  useScrollToBottom(log, props.deps ?? [text], follow);
  return (
    <pre ref={log} class={classes("neko-log-viewer", props.className)} role="log" tabIndex={0}>
      {text ?? props.children}
    </pre>
  );
}
