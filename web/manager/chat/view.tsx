import { useLayoutEffect, useRef } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { Alert, Button, EmptyState } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { word } from "../../kit/words.ts";
import { request } from "../../surface/request.ts";
import { Approvals } from "../access/approvals.tsx";
import { api, orToast } from "../core/api.ts";
import { dismiss, inbox, isInChat } from "../core/inbox.ts";
import { Link, useTitle } from "../core/router.tsx";
import { Problem } from "../ui/output.tsx";
import { Loading } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { SideViews } from "./cards.tsx";
import { Composer } from "./composer.tsx";
import { useChat } from "./feed.ts";
import { ChatItem } from "./items.tsx";
import { t } from "./words.ts";

/** What the chat shows leaves the inbox, while the tab is in sight. */
function useDismissWhileSeen() {
  useLayoutEffect(() => {
    const see = () => document.hidden || dismiss(inbox.value.filter(isInChat));
    const stopListening = inbox.listen(see);
    document.addEventListener("visibilitychange", see);
    see();
    return () => {
      stopListening();
      document.removeEventListener("visibilitychange", see);
    };
  }, []);
}

export function ChatView() {
  const { items, cards, presence, problem, problem_code, has_earlier, loadEarlier } = useChat();
  const scroller = useRef<HTMLDivElement>(null);
  const [showEarlier] = useSingleAction(() => orToast(loadEarlier()));
  const [retry] = useSingleAction(() => orToast(request("POST", "/api/chat/retry")));
  useTitle(common("chat"));
  useDismissWhileSeen();
  if (!presence) return <Loading />;
  const { character: name, model, busy } = presence;
  const canRetry = !busy && model && items.findLast(({ kind }) => kind !== "push")?.retry;

  async function clear() {
    const question = { title: t("clear"), message: t("clearQuestion", { name }) };
    if (await askToConfirm({ ...question, tone: "danger", confirmLabel: t("clear") })) {
      await orToast(api.delete("/api/chat/history"));
    }
  }

  const chat = (
    <div class="chat">
      <header class="chat-header">
        <h1 class="neko-page-title one-line">{name}</h1>
        {model && <span class="note one-line">{model}</span>}
        <Button tone="default" look="ghost" size="sm" disabled={!items.length} onClick={clear}>
          {t("clear")}
        </Button>
      </header>
      <div
        ref={scroller}
        class="chat-scroller"
        role="log"
        aria-label={t("conversation")}
        tabIndex={0}
      >
        <div class="chat-items">
          {problem && <Problem message={problem} code={problem_code} />}
          {has_earlier && (
            <Button tone="default" size="sm" onClick={showEarlier}>
              {t("earlier")}
            </Button>
          )}
          {!items.length && (
            <EmptyState title={t("empty", { name })} description={t("emptyHelp", { name })} />
          )}
          {items.map((item) => (
            <ChatItem
              key={item.id}
              item={item}
              character={name}
              card={cards.get(item.card_id ?? "")}
            />
          ))}
          {canRetry && <Button size="sm" onClick={retry}>{word("retry")}</Button>}
          {busy && items.at(-1)?.status !== "running" && (
            <p class="note">{t("thinking", { name })}</p>
          )}
        </div>
      </div>
      <div class="chat-footer">
        {!model && (
          <Alert>
            {t("noModel", { name })} <Link href="/settings">{t("chooseModel")}</Link>
          </Alert>
        )}
        <Approvals />
        <Composer character={name} busy={busy} onSend={() => scroller.current!.scrollTop = 0} />
      </div>
    </div>
  );
  return (
    <div class="chat-with-views">
      {chat}
      <SideViews cards={cards.values()} />
    </div>
  );
}
