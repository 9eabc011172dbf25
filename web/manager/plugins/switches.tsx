/** The switches for whether a plugin runs. */

import { askToConfirm } from "../../kit/confirm.tsx";
import { words } from "../../kit/words.ts";
import type { PluginOverview } from "../../replies.ts";
import { BriefRights } from "../access/right-switches.tsx";
import { SavedSwitch } from "../ui/saved-switch.tsx";
import { command, savePreferences } from "./control.ts";
import { t } from "./words.ts";

const say = words({
  enableTitle: ["Enable {name}?", "{name} を有効にしますか？", "要启用 {name} 吗？"],
  enable: ["Enable", "有効にする", "启用"],
});

export function RunSwitches({ plugin }: { plugin: PluginOverview }) {
  const { id, name, always_starts: always } = plugin;

  async function setEnabled(enabled: boolean) {
    const accepted = !enabled || await askToConfirm({
      title: say("enableTitle", { name }),
      message: <BriefRights id={id} />,
      confirmLabel: say("enable"),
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
