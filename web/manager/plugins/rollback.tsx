import { askToConfirm } from "../../kit/confirm.tsx";
import { showToast } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginOverview, RolledBack } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { MenuItem } from "../ui/menu.tsx";

const say = words({
  item: ["Roll back to {previous}", "{previous} に戻す", "回滚到 {previous}"],
  question: [
    "Roll {name} back to {previous}?",
    "{name} を {previous} に戻しますか？",
    "要将 {name} 回滚到 {previous} 吗？",
  ],
  effect: [
    "Its settings and data go back too, to what they were before the upgrade. " +
    "Those of {version} are kept aside, and nothing is deleted.",
    "設定とデータも更新前の状態に戻ります。{version} の設定とデータは別の場所に保管され、何も削除されません。",
    "其设置和数据也将恢复到升级前的状态。{version} 的设置和数据会另行保留，不会删除任何内容。",
  ],
  confirm: ["Roll back", "元に戻す", "回滚"],
  done: [
    "{name} is back at {previous}. The settings and data of {version} are kept in {folder}",
    "{name} を {previous} に戻しました。{version} の設定とデータの保管先: {folder}",
    "{name} 已回滚到 {previous}。{version} 的设置和数据保留在 {folder}",
  ],
});

/** Asks first, and then returns the plugin to the version from before its last upgrade. */
export function RollBackItem({ plugin, previous }: { plugin: PluginOverview; previous: string }) {
  const { id, name, version } = plugin;

  async function rollBack() {
    const accepted = await askToConfirm({
      title: say("question", { name, previous }),
      message: say("effect", { version }),
      tone: "danger",
      confirmLabel: say("confirm"),
    });
    if (!accepted) return;
    const done = await orToast(api.post<RolledBack>(path`/api/plugins/${id}/rollback`));
    if (!done) return;
    const facts = { previous: done.version, version: done.abandoned_version, folder: done.kept_in };
    // It names a folder, so it stays until it is dismissed.
    showToast(say("done", { name, ...facts }), { tone: "success", timeout: 0 });
  }

  return <MenuItem onClick={rollBack}>{say("item", { previous })}</MenuItem>;
}
