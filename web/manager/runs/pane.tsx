import type { ComponentChildren } from "preact";
import { classes } from "../../kit/common.ts";
import { word } from "../../kit/words.ts";
import { useSigned } from "../../surface/signed.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { JsonText } from "../ui/output.tsx";
import { useCopy } from "../ui/use-copy.ts";
import { common } from "../ui/words.ts";

interface PaneProps {
  title: string;
  /** At the end of the title's row. */
  extras?: ComponentChildren;
  className?: string;
  children?: ComponentChildren;
}

export function Pane({ title, extras, className, children }: PaneProps) {
  return (
    <section class={classes("neko-stack pane", className)} aria-label={title}>
      <header>
        <h3>{title}</h3>
        {extras}
      </header>
      {children}
    </section>
  );
}

/** Whether the host gave only the beginning of this JSON. */
export function isCut(json: string): boolean {
  return json.endsWith("…");
}

export function JsonPane(
  { title, extras, text, note }: PaneProps & { text: string; note?: string | false },
) {
  const { write, copied } = useCopy();
  const copy = (
    <IconButton
      icon={copied ? "check" : "copy"}
      label={common("copy")}
      onClick={() => write(text)}
    />
  );
  return (
    <Pane title={title} extras={[extras, !isCut(text) && copy]}>
      <JsonText text={text} />
      {note && <p class="note">{note}</p>}
    </Pane>
  );
}

export function Download({ href }: { href: string }) {
  return (
    <a
      class="neko-button icon-button"
      data-look="ghost"
      href={useSigned(href)}
      download
      title={word("download")}
      aria-label={word("download")}
    >
      <Icon name="download" />
    </a>
  );
}
