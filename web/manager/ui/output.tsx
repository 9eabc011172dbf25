/** What plugins produce, always shown as text. */

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { CodeBlock, InlineError } from "../../kit/index.ts";
import { words } from "../core/i18n.ts";

const MAX_COLORED_CHARACTERS = 20_000;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

const t = words({ traceback: ["Traceback", "トレースバック", "错误堆栈"] });

function colored(json: string): ComponentChildren {
  return json.split(TOKEN).map((part, index) => {
    if (index % 2 === 0 || part.endsWith('":')) return part;
    return <span key={index} class={part[0] === '"' ? "json-text" : "json-literal"}>{part}</span>;
  });
}

export function JsonText({ text }: { text: string }) {
  const shown = useMemo(() => text.length > MAX_COLORED_CHARACTERS ? text : colored(text), [text]);
  return <CodeBlock>{shown}</CodeBlock>;
}

interface ProblemProps {
  title?: string;
  message: string;
  traceback?: string;
  children?: ComponentChildren;
}

export function Problem({ title, message, traceback, children }: ProblemProps) {
  return (
    <InlineError title={title} error={message}>
      {children}
      {traceback && (
        <details class="more" open>
          <summary>{t("traceback")}</summary>
          <CodeBlock>{traceback}</CodeBlock>
        </details>
      )}
    </InlineError>
  );
}
