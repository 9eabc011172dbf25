/** What plugins produce, always shown as text. */

import type { ComponentChildren } from "preact";
import { Alert, CodeBlock, InlineError } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import {
  asMessage,
  asWarning,
  explain,
  type HostMessage,
  type Phrases,
} from "../messages/explain.ts";
import { memo } from "./memo.tsx";

const SHORT_CHARACTERS = 20_000;
/** Up to the end of a line, if one is near. */
const BLOCK = /.{1,5000}(?:[^\n]{0,1000}\n)?/gsu;
const TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

const t = words({
  traceback: ["Traceback", "トレースバック", "错误堆栈"],
  detail: ["Full message", "詳細（英語）", "详情（英文）"],
});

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

export const JsonText = memo(({ text }: { text: string }) => (
  <CodeBlock>{text.length > SHORT_CHARACTERS ? <LongText text={text} /> : colored(text)}</CodeBlock>
));

/** The sentence in the viewer's language, and under it what the host said in English. */
function Explanation(message: HostMessage) {
  const { text, detail, isWhole } = explain(message);
  return (
    <>
      <div class="problem-message" tabIndex={text.length > 1000 ? 0 : undefined}>
        <LongText text={text} />
      </div>
      {detail && (
        <details class="more" open={!isWhole}>
          <summary>{t("detail")}</summary>
          <div class="problem-message" lang="en">
            <LongText text={detail} />
          </div>
        </details>
      )}
    </>
  );
}

interface ProblemProps extends Partial<HostMessage> {
  title?: string;
  /** Whatever was thrown, in place of the fields of a `HostMessage`. */
  error?: unknown;
  traceback?: string;
  children?: ComponentChildren;
}

/** How every view shows an error: `<Problem error={thrown} />` or `<Problem {...problem} />`. */
export function Problem({ title, error, traceback, children, ...fields }: ProblemProps) {
  return (
    <InlineError title={title}>
      <Explanation {...asMessage(error ?? fields)} />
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

/** How every view shows the host's warnings and notes. */
export function Warnings({ of, phrases }: { of: (string | HostMessage)[]; phrases?: Phrases }) {
  return (
    <>
      {of.map((each) => asWarning(each, phrases)).map((warning) => (
        <Alert key={warning.message} tone="warning">
          <Explanation {...warning} />
        </Alert>
      ))}
    </>
  );
}
