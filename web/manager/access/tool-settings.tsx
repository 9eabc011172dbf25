/** Whether the AI may run a plugin's tools, must ask first, or is not offered them. */

import type { ComponentChildren } from "preact";
import { Card, Select, StatusBadge } from "../../kit/index.ts";
import type { PluginOverview, ToolApprovals } from "../../replies.ts";
import { path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { savePreferences } from "../plugins/control.ts";
import { t } from "./words.ts";

type Setting = PluginOverview["approval"];

export function ToolSettings({ plugin }: { plugin: PluginOverview }) {
  const { id, revision } = plugin;
  const url = path`/api/plugins/${id}/tools?locale=${locale.value}`;
  const tools = useResource<ToolApprovals>(url, revision).data?.tools;
  if (!tools?.length) return null;

  const saveTool = (entryId: string, setting: Setting) =>
    savePreferences(id, ({ tool_approvals: { [entryId]: _, ...others } }) => ({
      tool_approvals: setting ? { ...others, [entryId]: setting } : others,
    }));

  return (
    <Card title={t("tools")}>
      <p class="note">{t("toolsAbout")}</p>
      <SettingRow
        name={t("allTools")}
        unset={t("byDefault")}
        setting={plugin.approval}
        save={(approval) => savePreferences(id, () => ({ approval }))}
      />
      {tools.map(({ entry_id, title, dangerous }) => (
        <SettingRow
          key={entry_id}
          name={title}
          unset={t(plugin.approval ? "asAbove" : "byDefault")}
          setting={plugin.tool_approvals[entry_id] ?? null}
          save={(setting) => saveTool(entry_id, setting)}
        >
          {dangerous && <StatusBadge tone="danger" label={t("dangerous")} />}
        </SettingRow>
      ))}
    </Card>
  );
}

interface SettingRowProps {
  name: string;
  /** What the choice of no setting is called. */
  unset: string;
  setting: Setting;
  save: (setting: Setting) => unknown;
  children?: ComponentChildren;
}

function SettingRow({ name, unset, setting, save, children }: SettingRowProps) {
  const options = [
    { value: "", label: unset },
    { value: "allow", label: t("allow") },
    { value: "ask", label: t("ask") },
    { value: "deny", label: t("refuse") },
  ];
  return (
    <div class="tool-setting">
      <span>{name} {children}</span>
      <Select
        aria-label={name}
        value={setting ?? ""}
        options={options}
        onChange={(value) => save((value || null) as Setting)}
      />
    </div>
  );
}
