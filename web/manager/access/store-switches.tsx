/** The parts of the conversation, for a plugin that has the right to it. */

import { StatusBadge } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginOverview } from "../../replies.ts";
import { formatTime } from "../core/format.ts";
import { savePreferences } from "../plugins/control.ts";
import { SavedSwitch } from "../ui/saved-switch.tsx";

type PrivateStore = PluginOverview["denied_stores"][number];

const PRIVATE_STORES: PrivateStore[] = ["conversations", "memory", "frames"];

const t = words({
  conversations: [
    "What you and the companion say",
    "あなたとコンパニオンの発言",
    "你与伙伴的对话内容",
  ],
  memory: [
    "What you said in the last hour",
    "直近 1 時間のあなたの発言",
    "你最近一小时说过的话",
  ],
  frames: ["Images that were sent to the model", "モデルに送信された画像", "发送给模型的图像"],
  read: ["Read at {time}", "{time} に読み取り", "于 {time} 读取"],
});

export function LastRead({ time }: { time?: number }) {
  return time ? <StatusBadge tone="warning" label={t("read", { time: formatTime(time) })} /> : null;
}

export function StoreSwitches({ plugin }: { plugin: PluginOverview }) {
  const save = (store: PrivateStore, isAllowed: boolean) =>
    savePreferences(plugin.id, ({ denied_stores }) => {
      const others = denied_stores.filter((denied) => denied !== store);
      return { denied_stores: isAllowed ? others : [...others, store] };
    });
  return (
    <div class="store-switches">
      {PRIVATE_STORES.map((store) => (
        <div key={store} class="neko-inline">
          <SavedSwitch
            label={t(store)}
            checked={!plugin.denied_stores.includes(store)}
            save={(on) => save(store, on)}
          />
          <LastRead time={plugin.stores_read[store]} />
        </div>
      ))}
    </div>
  );
}
