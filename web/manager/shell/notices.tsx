/** What plugins push to the HUD: each is a toast, and stays in a list behind the bell. */

import { useState } from "preact/hooks";
import { EmptyState, List, Modal, showToast, TextBlock } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { HudNotice } from "../../replies.ts";
import { plugins, useHostEvents } from "../core/events.ts";
import { formatTime } from "../core/format.ts";
import { Observable, useObservable } from "../core/observable.ts";
import { IconButton } from "../ui/icon.tsx";

const KEPT = 100;
const TOASTS_AT_ONCE = 3;
const TOAST_CHARACTERS = 280;

const t = words({
  notices: ["Notices", "通知", "通知"],
  unread: ["Notices, {count} new", "通知（新着 {count} 件）", "通知（{count} 条新消息）"],
  none: ["No notices", "通知はありません", "暂无通知"],
  about: [
    "What plugins send to the HUD appears here.",
    "プラグインが HUD に送った内容がここに表示されます。",
    "插件发送到 HUD 的内容会显示在这里。",
  ],
});

const received = new Observable<HudNotice[]>([]);
const dismissals: (() => void)[] = [];

function senderOf({ plugin_id }: HudNotice): string {
  return plugins.value?.get(plugin_id)?.name ?? plugin_id;
}

function toast(notice: HudNotice) {
  const { text } = notice;
  const brief = text.length > TOAST_CHARACTERS ? `${text.slice(0, TOAST_CHARACTERS)}…` : text;
  dismissals.push(showToast(`${senderOf(notice)}: ${brief}`, { tone: "primary", timeout: 8000 }));
  if (dismissals.length > TOASTS_AT_ONCE) dismissals.shift()!();
}

export function Notices() {
  const notices = useObservable(received);
  const [unread, setUnread] = useState(0);
  const [open, setOpen] = useState(false);

  useHostEvents({}, ({ notices: arrived }) => {
    if (!arrived) return;
    received.set([...arrived.toReversed(), ...received.value].slice(0, KEPT));
    // Those from before the page was opened are only listed.
    const news = arrived.filter(({ time }) => time * 1000 > performance.timeOrigin);
    news.slice(-TOASTS_AT_ONCE).forEach(toast);
    setUnread((count) => count + news.length);
  });

  function toggle(shown: boolean) {
    setOpen(shown);
    setUnread(0);
  }

  return (
    <>
      <IconButton
        icon="bell"
        label={unread ? t("unread", { count: unread }) : t("notices")}
        className="bell"
        data-unread={unread > 0}
        onClick={() => toggle(true)}
      />
      <Modal open={open} title={t("notices")} onClose={() => toggle(false)}>
        {!notices.length && <EmptyState title={t("none")} description={t("about")} />}
        <List
          items={notices}
          render={(notice) => (
            <>
              <div class="note">{senderOf(notice)} · {formatTime(notice.time)}</div>
              <TextBlock text={notice.text} />
            </>
          )}
        />
      </Modal>
    </>
  );
}
