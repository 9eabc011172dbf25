/** The AI's calls that are waiting for the user. */

import { useEffect, useState } from "preact/hooks";
import { Button, StatusBadge } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import type { ApprovalList, ApprovalView } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { pluginName, useHostEvents } from "../core/events.ts";
import { formatTime } from "../core/format.ts";
import { locale } from "../core/i18n.ts";
import { Observable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { JsonText } from "../ui/output.tsx";
import { t } from "./words.ts";

/** A question appears by itself, perhaps under a click that was meant for something else. */
const READY_AFTER_MS = 600;

/** Whether any call is waiting. */
export const isAsking = new Observable(false);

export function Approvals() {
  const { data, reload } = useResource<ApprovalList>(path`/api/approvals?locale=${locale.value}`);
  useHostEvents({}, ({ approvals }) => approvals && reload());
  const [first] = data?.approvals ?? [];
  useEffect(() => isAsking.set(Boolean(first)), [first]);
  return first ? <Question key={first.id} approval={first} onAnswered={reload} /> : null;
}

function Question({ approval, onAnswered }: { approval: ApprovalView; onAnswered: () => unknown }) {
  const { id, plugin_id, args, caller, pushed_by } = approval;
  const title = t("question", { title: approval.title, name: pluginName(plugin_id) });
  const [isReady, setReady] = useState(false);
  const [answer, isBusy] = useSingleAction(async (allow: boolean, always = false) => {
    await orToast(api.post(path`/api/approvals/${id}`, { allow, always }));
    await onAnswered();
  });
  useEffect(() => {
    const timer = setTimeout(setReady, READY_AFTER_MS, true);
    const notification = document.hasFocus() ? undefined : notify(title, id);
    return () => {
      clearTimeout(timer);
      notification?.close();
    };
  }, []);
  const through = caller.match(/^plugin:(.*)/)?.[1];
  const notes = [
    pushed_by.length > 0 && t("pushedBy", { names: pushed_by.map(pluginName).join(", ") }),
    through && t("calledBy", { name: pluginName(through) }),
    caller === "mcp" && t("byMcp"),
    t("until", { time: formatTime(approval.expires_at) }),
  ];
  const disabled = isBusy || !isReady;
  return (
    <section class="question approval" role="alert" aria-label={title}>
      <div class="question-text">
        <strong>
          {title} {approval.dangerous && <StatusBadge tone="danger" label={t("dangerous")} />}
        </strong>
        {Object.keys(args).length > 0 && <JsonText text={JSON.stringify(args, null, 2)} />}
        <span class="note">{notes.filter(Boolean).join(" ")}</span>
      </div>
      <div class="neko-inline">
        <Button tone="default" disabled={disabled} onClick={() => answer(false)}>{t("no")}</Button>
        <Button tone="default" disabled={disabled} onClick={() => answer(true, true)}>
          {t("always")}
        </Button>
        <Button look="solid" disabled={disabled} onClick={() => answer(true)}>{t("once")}</Button>
      </div>
    </section>
  );
}

function notify(title: string, id: string): Notification | undefined {
  if (globalThis.Notification?.permission !== "granted") return;
  const notification = new Notification(title, { tag: id, requireInteraction: true });
  notification.onclick = () => window.focus();
  return notification;
}
