/** The two requests of an install: its plan, and then the install of exactly what was planned. */

import { words } from "../../kit/words.ts";
import type { InstallPlan, InstallStage } from "../../replies.ts";
import { HostError, request } from "../../surface/request.ts";
import { locale } from "../core/i18n.ts";

const t = words({
  cut: [
    "The connection was lost. See the list for whether it was installed.",
    "接続が切れました。インストールされたかは一覧で確認してください。",
    "连接已中断。请在列表中确认是否已安装。",
  ],
});

/** A file, something to download, or the id of a plugin to update. */
export type Offer = File | { name: string; source: string } | { name: string; update: string };

type Report = (stage: InstallStage) => void;

/** `signal` ends its download. */
export async function plan(offer: Offer, report: Report, signal: AbortSignal) {
  const { plan, error } = await follow("plan", offer, { locale: locale.value }, report, signal);
  if (error) throw new HostError(error.message, error.code, undefined, error.phrase ?? undefined);
  return plan!;
}

export function install(offer: Offer, { origin }: InstallPlan, report: Report) {
  const pin = offer instanceof File ? null : { sha256: origin!.sha256! };
  return follow("install", offer, { accept_rights: "true", ...pin }, report);
}

/** Reports each stage but the last, and gives that one. */
async function follow(
  step: "plan" | "install",
  offer: Offer,
  options: Record<string, string>,
  report: Report,
  signal?: AbortSignal,
): Promise<InstallStage> {
  const [file, named] = offer instanceof File ? [offer, { name: offer.name }] : [undefined, offer];
  const query = new URLSearchParams({ ...named, ...options, progress: "true" });
  const { body } = await request("POST", `/api/packages/${step}?${query}`, file, signal);
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = "";;) {
    const { value, done } = await reader.read().catch(() => ({ value: "", done: true }));
    if (done) throw new Error(t("cut"));
    const lines = (unread + value).split("\n");
    unread = lines.pop()!;
    if (!lines.length) continue;
    const stage: InstallStage = JSON.parse(lines.at(-1)!);
    if (stage.progress === undefined) return stage;
    report(stage);
  }
}
