/** What narrows a list down. */

import { Button, Input, type InputProps } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { Icon } from "./icon.tsx";

const t = words({
  pause: ["Pause", "一時停止", "暂停"],
  follow: ["Follow", "追従", "跟随"],
});

/** How long typing must rest before the host is asked. */
export const TYPING_MS = 200;

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

/**
 * A test of whether some texts hold every word of `query`, whatever their case or width. Words in
 * double quotes stay together. The host searches by the same rules, in support/text_search.py.
 */
export function matcher(query: string): (...texts: string[]) => boolean {
  const wanted = [...folded(query).matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) =>
    phrase ?? word
  );
  if (!wanted.length) return () => true;
  return (...texts) => {
    const all = folded(texts.join("\n"));
    return wanted.every((word) => all.includes(word));
  };
}

export function SearchBox({ label, ...input }: InputProps & { label: string }) {
  return (
    <div class="search-box">
      <Icon name="search" />
      <Input type="search" aria-label={label} placeholder={label} {...input} />
    </div>
  );
}

export function PauseButton({ paused, onClick }: { paused: boolean; onClick: () => void }) {
  return (
    <Button tone={paused ? "primary" : "default"} onClick={onClick}>
      {t(paused ? "follow" : "pause")}
    </Button>
  );
}
