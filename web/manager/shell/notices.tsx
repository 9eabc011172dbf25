/** The inbox: the bell and its list, and a toast or a notification for what arrives. */

import { useLayoutEffect, useState } from "preact/hooks";
import { Button, EmptyState, List, Modal, showToast } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { InboxItem } from "../../replies.ts";
import { parseRight } from "../access/rights.ts";
import { nameOf } from "../access/words.ts";
import { LinkedText, Markdown, withoutLinks, withoutMarkdown } from "../chat/text.tsx";
import { pluginName } from "../core/events.ts";
import { formatTime } from "../core/format.ts";
import { arrivals, inbox, isInChat, markSeen } from "../core/inbox.ts";
import { useObservable } from "../core/observable.ts";
import { address, Link, navigate } from "../core/router.tsx";
import { explain } from "../messages/explain.ts";
import { IconButton } from "../ui/icon.tsx";
import { common } from "../ui/words.ts";

const AT_ONCE = 3;
const BRIEF_CHARACTERS = 280;
/** Long enough for a tab that shows the chat to tell the host that it was seen. */
const NOTIFY_AFTER_MS = 1000;

/** How each kind is announced in an open page, and which view has more on it. */
const KINDS: Record<InboxItem["kind"], { toast: boolean; view?: string }> = {
  speech: { toast: false, view: "/chat" },
  push: { toast: false, view: "/chat" },
  hud: { toast: true },
  refusal: { toast: true, view: "/access" },
  budget: { toast: true, view: "/access" },
};

const t = words({
  notices: ["Notices", "通知", "通知"],
  unread: ["Notices, {count} new", "通知（新着 {count} 件）", "通知（{count} 条新消息）"],
  new: ["New", "新着", "新"],
  none: ["No notices", "通知はありません", "暂无通知"],
  about: [
    "What plugins and the character say while you are away appears here.",
    "見ていない間にプラグインやキャラクターから届いた内容が、ここに表示されます。",
    "你不在时，插件和角色发来的消息会显示在这里。",
  ],
  asks: ["Asks for a right: {right}", "権限の要求: {right}", "请求权限：{right}"],
  media: ["(A picture or a sound)", "（画像または音声）", "（图片或音频）"],
  allow: ["Turn on browser notifications", "ブラウザーの通知をオンにする", "开启浏览器通知"],
});

function senderOf({ kind, sender }: InboxItem): string {
  return kind === "speech" ? sender : pluginName(sender);
}

function textOf({ kind, text, phrase }: InboxItem): string {
  if (kind === "refusal") return t("asks", { right: nameOf(parseRight(text)) });
  return explain({ message: text, phrase }).text || t("media");
}

function briefOf(item: InboxItem): string {
  if (item.kind === "refusal") return textOf(item);
  const text = (item.kind === "speech" ? withoutMarkdown : withoutLinks)(textOf(item));
  return text.length > BRIEF_CHARACTERS ? `${text.slice(0, BRIEF_CHARACTERS)}…` : text;
}

const dismissals: (() => void)[] = [];

function toast(item: InboxItem) {
  const text = `${senderOf(item)}: ${briefOf(item)}`;
  dismissals.push(showToast(text, { tone: "primary", timeout: 8000 }));
  if (dismissals.length > AT_ONCE) dismissals.shift()!();
}

function notify(item: InboxItem) {
  const { toast, view } = KINDS[item.kind];
  const isUnseen = inbox.value.some(({ id, seen }) => id === item.id && !seen);
  if (!isUnseen || (toast && document.hasFocus())) return;
  // Every tab does this, and the tag makes them one notification.
  const notification = new Notification(senderOf(item), { body: briefOf(item), tag: item.id });
  notification.onclick = () => {
    window.focus();
    if (view) navigate(view);
    notification.close();
  };
}

arrivals.listen((items) => {
  items.filter(({ kind }) => KINDS[kind].toast && !document.hidden).slice(-AT_ONCE).forEach(toast);
  if (globalThis.Notification?.permission !== "granted") return;
  for (const item of items.slice(-AT_ONCE)) setTimeout(notify, NOTIFY_AFTER_MS, item);
});

/** While the chat is shown, what it has is being seen. */
export function useUnread(): InboxItem[] {
  const showsChat = useObservable(address, ({ pathname }) => pathname === "/chat");
  return useObservable(inbox).filter((item) => !item.seen && !(showsChat && isInChat(item)));
}

export function Notices() {
  const unread = useUnread().length;
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => address.listen(() => setOpen(false)), []);
  return (
    <>
      <IconButton
        icon="bell"
        label={unread ? t("unread", { count: unread }) : t("notices")}
        className="bell"
        data-unread={unread > 0}
        onClick={() => setOpen(true)}
      />
      <Modal open={open} title={t("notices")} onClose={() => setOpen(false)}>
        {open && <NoticeList />}
      </Modal>
    </>
  );
}

function NoticeList() {
  const items = useObservable(inbox);
  const [newIds] = useState(new Set<string>());
  const [permission, setPermission] = useState(globalThis.Notification?.permission);
  const unseen = items.filter(({ seen }) => !seen);
  for (const { id } of unseen) newIds.add(id);
  useLayoutEffect(() => markSeen(document.hidden ? [] : unseen), [items]);
  return (
    <>
      {permission === "default" && (
        <Button
          tone="default"
          onClick={() => Notification.requestPermission().then(setPermission)}
        >
          {t("allow")}
        </Button>
      )}
      {!items.length && <EmptyState title={t("none")} description={t("about")} />}
      <List
        items={items.toReversed()}
        render={(item) => <Notice item={item} isNew={newIds.has(item.id)} />}
      />
    </>
  );
}

function Notice({ item, isNew }: { item: InboxItem; isNew: boolean }) {
  const { view } = KINDS[item.kind];
  const text = textOf(item);
  return (
    <div class="notice">
      <div class="note">
        <span class="one-line">{senderOf(item)} · {formatTime(item.time)}</span>
        {isNew && <span class="tag">{t("new")}</span>}
        {view && <Link href={view}>{common("open")}</Link>}
      </div>
      {item.kind === "refusal"
        ? <p>{text}</p>
        : item.kind === "speech"
        ? <Markdown text={text} />
        : <LinkedText text={text} pluginId={item.sender} />}
    </div>
  );
}
