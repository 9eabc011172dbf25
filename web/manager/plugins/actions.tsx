/** A plugin's menu: the host's commands, and the list actions that the plugin registered. */

import { safeUrl } from "../../kit/common.ts";
import { askToConfirm } from "../../kit/confirm.tsx";
import { showToast } from "../../kit/index.ts";
import { word, words } from "../../kit/words.ts";
import type { ListAction, PluginDetail, PluginOverview } from "../../replies.ts";
import { confirmLink } from "../../surface/links.ts";
import { hasNetwork } from "../access/rights.ts";
import { path } from "../core/api.ts";
import { locale, localized } from "../core/i18n.ts";
import { type Resource, useResource } from "../core/resource.ts";
import { navigate } from "../core/router.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";
import { common } from "../ui/words.ts";
import { command, commandsFor, isUp } from "./control.ts";
import { RollBackItem } from "./rollback.tsx";
import { uninstall } from "./uninstall.tsx";
import { t } from "./words.ts";

const say = words({
  pack: [
    "To pack it, run neko-plugin build in its folder.",
    "パッケージを作るには、そのフォルダーで neko-plugin build を実行してください。",
    "如需打包，请在其文件夹中运行 neko-plugin build。",
  ],
  badTarget: ["{target} cannot be opened.", "{target} は開けません。", "无法打开 {target}。"],
});

const TAB_ACTIONS: Record<string, string> = {
  open_detail: "details",
  open_config: "config",
  open_logs: "logs",
  open_panel: "panel",
  open_guide: "guide",
};

export function usePluginDetail({ id, revision }: PluginOverview): Resource<PluginDetail> {
  return useResource(path`/api/plugins/${id}?locale=${locale.value}`, revision);
}

export function PluginMenu({ plugin }: { plugin: PluginOverview }) {
  return (
    <Menu label={t("more", { name: plugin.name })}>
      <Items plugin={plugin} />
    </Menu>
  );
}

function Items({ plugin }: { plugin: PluginOverview }) {
  const { id } = plugin;
  const { data } = usePluginDetail(plugin);
  const openTab = (tab: string) => navigate(path`/plugins/${id}/${tab}`);

  async function perform(action: ListAction) {
    const message = localized(action.confirm_message) ||
      (action.confirm_mode && word("confirmQuestion"));
    const tone = action.danger ? "danger" : undefined;
    if (message && !await askToConfirm({ title: labelOf(action), message, tone })) return;
    if (action.kind !== "builtin") openTarget(action, plugin);
    else if (action.id in TAB_ACTIONS) openTab(TAB_ACTIONS[action.id]!);
    else if (action.id === "delete") uninstall(plugin);
    else if (action.id === "pack") showToast(say("pack"), { timeout: 8000 });
    else command(id, action.id as "start" | "stop" | "reload");
  }

  return (
    <>
      {commandsFor(plugin).map((each) => (
        <MenuItem key={each} onClick={() => command(id, each)}>{t(each)}</MenuItem>
      ))}
      <MenuItem onClick={() => openTab("config")}>{t("config")}</MenuItem>
      <MenuItem onClick={() => openTab("logs")}>{common("logs")}</MenuItem>
      {typeof data?.previous_version === "string" && (
        <RollBackItem plugin={plugin} previous={data.previous_version} />
      )}
      {plugin.installed && (
        <MenuItem tone="danger" onClick={() => uninstall(plugin)}>{t("uninstall")}</MenuItem>
      )}
      {!!data?.list_actions.length && <hr class="neko-divider" />}
      {data?.list_actions.map((action) => (
        <MenuItem
          key={action.id}
          tone={action.danger ? "danger" : "default"}
          disabled={action.disabled || (action.requires_running && !isUp(plugin))}
          onClick={() => perform(action)}
        >
          {labelOf(action)}
        </MenuItem>
      ))}
    </>
  );
}

function labelOf({ id, label }: ListAction): string {
  const known: Record<string, string> = {
    open_ui: word("openPage"),
    open_panel: t("panel"),
    open_guide: t("guide"),
    open_detail: t("details"),
    open_config: t("config"),
    open_logs: common("logs"),
  };
  return localized(label) || known[id] || id;
}

async function openTarget({ kind, target, open_in }: ListAction, plugin: PluginOverview) {
  const url = safeUrl(target) && URL.parse(target, location.origin);
  if (!url) return showToast(say("badTarget", { target }), "danger");
  if (kind === "route") {
    // N.E.K.O's manager lives under /ui.
    return navigate(url.pathname.replace(/^(\/ui(?=\/|$))?\/*/, "/") + url.search);
  }
  if (url.origin === location.origin || hasNetwork(plugin) || await confirmLink(url)) {
    open(url, open_in === "same_tab" ? "_self" : "_blank", "noreferrer");
  }
}
