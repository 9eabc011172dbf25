import { useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { Checkbox, showToast, Stack, Text } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginOverview, Uninstalled } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { navigate } from "../core/router.tsx";
import { errorText } from "../messages/explain.ts";
import { t } from "./words.ts";

const say = words({
  question: ["Uninstall {name}?", "{name} をアンインストールしますか？", "要卸载 {name} 吗？"],
  effect: [
    "The plugin is stopped and its code is removed.",
    "プラグインを停止し、コードを削除します。",
    "插件将被停止，其代码将被删除。",
  ],
  removeData: [
    "Also delete its settings and data",
    "設定とデータも削除する",
    "同时删除其设置和数据",
  ],
});

function RemoveData({ choice }: { choice: { removeData: boolean } }) {
  const [checked, setChecked] = useState(false);
  choice.removeData = checked;
  return (
    <Stack>
      <Text>{say("effect")}</Text>
      <Checkbox label={say("removeData")} checked={checked} onChange={setChecked} />
    </Stack>
  );
}

/** Asks first. */
export async function uninstall({ id, name }: PluginOverview): Promise<void> {
  const choice = { removeData: false };
  const accepted = await askToConfirm({
    title: say("question", { name }),
    message: <RemoveData choice={choice} />,
    tone: "danger",
    confirmLabel: t("uninstall"),
  });
  if (!accepted) return;
  navigate("/");
  const done = await orToast(
    api.delete<Uninstalled>(path`/plugin/${id}?remove_data=${choice.removeData}`),
  );
  if (done) {
    showToast(errorText(done), { tone: done.success ? "success" : "warning", timeout: 8000 });
  }
}
