/** One line of the conversation, of whatever kind. */

import { Alert, CodeBlock, Progress, StatusBadge, type Tone } from "../../kit/index.ts";
import type { CardEvent, Item, Part } from "../../replies.ts";
import { useSigned } from "../../surface/signed.ts";
import { isAsking } from "../access/approvals.tsx";
import { t as accessWords } from "../access/words.ts";
import { path } from "../core/api.ts";
import { formatTime } from "../core/format.ts";
import { useObservable } from "../core/observable.ts";
import { Link } from "../core/router.tsx";
import { t as runWords } from "../runs/words.ts";
import { Icon } from "../ui/icon.tsx";
import { Warnings } from "../ui/output.tsx";
import { memo } from "../ui/memo.tsx";
import { common } from "../ui/words.ts";
import { PluginCard } from "./cards.tsx";
import { type ShownItem, textOf } from "./feed.ts";
import { ChatLink, LinkedText, Markdown } from "./text.tsx";
import { t } from "./words.ts";

const TONES: Record<string, Tone> = {
  running: "info",
  finishing: "warning",
  failed: "danger",
  done: "success",
};

const OWN_NOTICES = ["REPLY_EMPTY", "REPLY_CUT_SHORT", "HOST_STOPPED", "HISTORY_REFUSED"] as const;

interface ItemProps {
  item: ShownItem;
  character: string;
  card?: CardEvent;
}

export const ChatItem = memo(({ item, character, card }: ItemProps) => {
  if (item.kind === "tool") return <ToolCall item={item} />;
  if (item.kind === "reasoning") return <Reasoning item={item} character={character} />;
  if (item.kind === "notice") return <Notice item={item} />;
  const { kind, plugin_id, status } = item;
  return (
    <article class="chat-item" data-kind={kind}>
      <header class="note">
        {plugin_id
          ? <Link href={path`/plugins/${plugin_id}`}>{plugin_id}</Link>
          : <b>{kind === "user" ? t("you") : character}</b>}
        {item.title && <span class="one-line">{item.title}</span>}
        <time>{formatTime(item.time ?? 0)}</time>
        {status === "stopped" && <span class="tag">{t(status)}</span>}
      </header>
      {card ? <PluginCard card={card} /> : (
        <div class="chat-bubble">
          {kind === "assistant"
            ? <Markdown text={textOf(item)} />
            : item.parts.map((part, n) => <PartView key={n} part={part} item={item} />)}
        </div>
      )}
    </article>
  );
});

function Reasoning({ item, character }: { item: Item; character: string }) {
  if (item.status === "running") return <p class="note">{t("thinking", { name: character })}</p>;
  return (
    <details class="more chat-reasoning">
      <summary>{t("reasoning")}</summary>
      <p class="note">{textOf(item).trim()}</p>
    </details>
  );
}

function Notice({ item }: { item: Item }) {
  const { code, phrase } = item;
  const own = OWN_NOTICES.find((each) => each === code);
  return own
    ? <Alert tone="warning">{t(own)}</Alert>
    : <Warnings of={[{ message: textOf(item), code, phrase }]} />;
}

function PartView({ part, item }: { part: Part; item: ShownItem }) {
  const address = useSigned(part.url);
  if (part.type === "text") return <LinkedText text={part.text!} pluginId={item.plugin_id} />;
  const isOwn = part.url?.startsWith("/");
  if (part.type === "image") {
    return (
      <ChatLink url={part.url!} pluginId={item.plugin_id}>
        {isOwn ? address && <img src={address} alt={t("image")} /> : part.url}
      </ChatLink>
    );
  }
  const Player = part.type;
  return (
    <figure>
      <Player
        src={address}
        controls
        preload={isOwn ? "metadata" : "none"}
        autoplay={item.isNew && part.autoplay}
      />
      {part.title && <figcaption class="note">{part.title}</figcaption>}
    </figure>
  );
}

function ToolCall({ item }: { item: Item }) {
  const status = item.status === "unanswered" ? "done" : item.status ?? "done";
  const images = item.parts.filter(({ type }) => type === "image");
  const isAwaited = useObservable(isAsking) && status === "running";
  const label = status === "finishing" ? runWords(status) : t(status);
  const percent = item.progress === undefined ? null : item.progress * 100;
  return (
    <div class="neko-stack chat-tool">
      <details>
        <summary>
          <Icon name="bolt" />
          <b class="one-line">{item.title}</b>
          <span class="note one-line">{item.plugin_id}</span>
          <StatusBadge
            tone={TONES[status]}
            label={isAwaited ? accessWords("awaited") : label}
          />
        </summary>
        <p class="note">{common("arguments")}</p>
        <CodeBlock>{item.arguments || "{}"}</CodeBlock>
        {(status === "done" || status === "failed") && (
          <>
            <p class="note">{t("result")}</p>
            <CodeBlock>{textOf(item)}</CodeBlock>
          </>
        )}
      </details>
      {status === "finishing" && <p class="note">{runWords("aboutFinishing")}</p>}
      {status === "running" && !isAwaited && <Progress label={textOf(item)} value={percent} />}
      {images.map((part, n) => <PartView key={n} part={part} item={item} />)}
    </div>
  );
}
