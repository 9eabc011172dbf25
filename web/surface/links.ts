/** Following a link that a plugin has given. */

import { askToConfirm } from "../kit/confirm.tsx";
import { words } from "../kit/words.ts";

const t = words({
  leave: ["Open this link?", "このリンクを開きますか？", "要打开此链接吗？"],
  offline: [
    "This plugin may not use the network, and a link can carry data out.",
    "このプラグインにはネットワークの使用が許可されていません。リンクを通じてデータが外部に送られることがあります。",
    "此插件无权使用网络，而链接可能会把数据带出去。",
  ],
  open: ["Open", "開く", "打开"],
});

let isAsking = false;

/** For a plugin that may not use the network. A page that asks without end gets one dialog. */
export async function confirmLink(url: URL): Promise<boolean> {
  if (isAsking) return false;
  isAsking = true;
  const message = `${t("offline")}\n\n${url}`;
  const agreed = await askToConfirm({ title: t("leave"), message, confirmLabel: t("open") });
  isAsking = false;
  return agreed;
}

export async function openExternal(address: unknown, offline: boolean): Promise<void> {
  const url = typeof address === "string" && URL.parse(address, location.origin);
  if (!url || !/^(https?|mailto):$/.test(url.protocol)) return;
  if (!offline || await confirmLink(url)) open(url, "_blank", "noopener,noreferrer");
}
