/** The switches for what the user decides about a plugin. */

import { useState } from "preact/hooks";
import { Alert, type CheckboxProps, Stack, Switch, useConfirm } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginOverview } from "../../replies.ts";
import { formatTime } from "../core/format.ts";
import { PRIVATE_STORES, type PrivateStore } from "../core/stores.ts";
import { command, savePreferences, usePlugin } from "./control.ts";
import { t } from "./words.ts";

export const access = words({
  conversations: ["Conversations", "会話", "对话"],
  memory: ["Memory", "メモリー", "记忆"],
  frames: ["Frames", "フレーム", "画面"],
  conversationsAbout: [
    "What you and the companion say",
    "あなたとコンパニオンの発言",
    "你与伙伴的对话内容",
  ],
  memoryAbout: [
    "What you said in the last hour",
    "直近 1 時間のあなたの発言",
    "你最近一小时说过的话",
  ],
  framesAbout: ["Images that were sent to the model", "モデルに送信された画像", "发送给模型的图像"],
  warning: [
    "An enabled plugin can read your conversations and the images sent to the model, unless you deny it.",
    "有効なプラグインは、拒否しない限り、会話やモデルに送信された画像を読み取れます。",
    "除非你拒绝，已启用的插件可以读取你的对话以及发送给模型的图像。",
  ],
  trust: [
    "A plugin is a program that runs with your account's access to files and the network. Use only those that you trust.",
    "プラグインは、あなたの権限でファイルやネットワークにアクセスできるプログラムです。信頼できるものだけを使ってください。",
    "插件是以你的账户权限访问文件和网络的程序。请只使用你信任的插件。",
  ],
  read: ["Read at {time}", "{time} に読み取り", "于 {time} 读取"],
  enableTitle: ["Enable {name}?", "{name} を有効にしますか？", "要启用 {name} 吗？"],
  enable: ["Enable", "有効にする", "启用"],
});

/** Shows the new position while `save` works, and then whatever is true. */
function SavedSwitch(
  { save, ...props }: CheckboxProps & { save: (on: boolean) => Promise<unknown> },
) {
  const [wanted, setWanted] = useState<boolean>();
  async function change(on: boolean) {
    setWanted(on);
    await save(on);
    setWanted(undefined);
  }
  return <Switch {...props} checked={wanted ?? props.checked} onChange={change} />;
}

export function LifeSwitches({ plugin }: { plugin: PluginOverview }) {
  const { id, name, always_starts: always } = plugin;
  const confirm = useConfirm();

  async function setEnabled(enabled: boolean) {
    const accepted = !enabled || await confirm({
      title: access("enableTitle", { name }),
      message: <AccessChoices id={id} />,
      confirmLabel: access("enable"),
    });
    const saved = accepted && await savePreferences(id, () => ({ enabled }));
    if (saved && enabled && (always || plugin.auto_start)) command(id, "start");
  }

  return (
    <>
      <SavedSwitch label={t("enabled")} checked={plugin.enabled} save={setEnabled} />
      <span class="flex" title={always ? t("alwaysStarts") : undefined}>
        <SavedSwitch
          label={t("auto_start")}
          checked={always || plugin.auto_start}
          disabled={always || !plugin.enabled}
          save={(on) => savePreferences(id, () => ({ auto_start: on }))}
        />
      </span>
    </>
  );
}

export function StoreSwitch(
  { plugin, store, ...naming }: CheckboxProps & { plugin: PluginOverview; store: PrivateStore },
) {
  const readAt = plugin.stores_read[store];
  const save = (allowed: boolean) =>
    savePreferences(plugin.id, ({ denied_stores }) => {
      const others = denied_stores.filter((denied) => denied !== store);
      return { denied_stores: allowed ? others : [...others, store] };
    });
  return (
    <div class="store-switch">
      <SavedSwitch {...naming} checked={!plugin.denied_stores.includes(store)} save={save} />
      {readAt && (
        <span class="neko-badge" data-tone="warning">
          {access("read", { time: formatTime(readAt) })}
        </span>
      )}
    </div>
  );
}

export function AccessChoices({ id }: { id: string }) {
  const plugin = usePlugin(id);
  return (
    <Stack gap={8}>
      <Alert>{access("warning")}</Alert>
      {plugin && PRIVATE_STORES.map((store) => (
        <StoreSwitch
          key={store}
          plugin={plugin}
          store={store}
          label={
            <>
              {access(store)} <span class="note">{access(`${store}About`)}</span>
            </>
          }
        />
      ))}
    </Stack>
  );
}
