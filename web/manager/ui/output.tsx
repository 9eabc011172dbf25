/** What plugins produce, always shown as text. */

import type { ComponentChildren } from "preact";
import { CodeBlock, InlineError } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { steady } from "./steady.tsx";

const SHORT_CHARACTERS = 20_000;
/** Up to the end of a line, if one is near. */
const BLOCK = /.{1,5000}(?:[^\n]{0,1000}\n)?/gsu;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

const t = words({ traceback: ["Traceback", "トレースバック", "错误堆栈"] });

function colored(json: string): ComponentChildren {
  return json.split(TOKEN).map((part, index) => {
    if (index % 2 === 0 || part.endsWith('":')) return part;
    return <span key={index} class={part[0] === '"' ? "json-text" : "json-literal"}>{part}</span>;
  });
}

/** Text of any length. A long one is cut into blocks, and only those in sight are laid out. */
function LongText({ text }: { text: string }) {
  if (text.length <= SHORT_CHARACTERS) return <>{text}</>;
  return (
    <>{text.match(BLOCK)!.map((block, at) => <div key={at} class="text-block">{block}</div>)}</>
  );
}

export const JsonText = steady(({ text }: { text: string }) => (
  <CodeBlock>{text.length > SHORT_CHARACTERS ? <LongText text={text} /> : colored(text)}</CodeBlock>
));

interface ProblemProps {
  title?: string;
  message: string;
  traceback?: string;
  children?: ComponentChildren;
}

export function Problem({ title, message, traceback, children }: ProblemProps) {
  return (
    <InlineError title={title}>
      <div class="problem-message" tabIndex={message.length > 1000 ? 0 : undefined}>
        <LongText text={message} />
      </div>
      {children}
      {traceback && (
        <details class="more" open>
          <summary>{t("traceback")}</summary>
          <CodeBlock>
            <LongText text={traceback} />
          </CodeBlock>
        </details>
      )}
    </InlineError>
  );
}
