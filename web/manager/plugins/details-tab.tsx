import { Card, Inline, KeyValue, Stack } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { HostedWarning, PluginDetail, PluginOverview, StatusReport } from "../../replies.ts";
import { path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { useResource } from "../core/resource.ts";
import { originFacts, useOrigins } from "../discover/updates.tsx";
import { NumberSetting } from "../forms/number-setting.tsx";
import { Warnings } from "../ui/output.tsx";
import { savePreferences } from "./control.ts";
import { RunSwitches } from "./switches.tsx";

const MIN_MEMORY_MB = 16;

const t = words({
  running: ["Running it", "動作", "运行方式"],
  about: ["About", "情報", "关于"],
  reported: ["Status that it reports", "プラグインが報告した状態", "插件上报的状态"],
  author: ["Author", "作者", "作者"],
  type: ["Type", "種類", "类型"],
  passive: [
    "passive: the AI is not offered its entries",
    "パッシブ（エントリーは AI に提示されません）",
    "被动（其入口不会提供给 AI）",
  ],
  keywords: ["Keywords", "キーワード", "关键词"],
  folder: ["Folder", "フォルダー", "文件夹"],
  node: ["Node", "ノード", "节点"],
  process: ["Process id", "プロセス ID", "进程 ID"],
  limit: ["Memory limit (MB)", "メモリー上限 (MB)", "内存上限 (MB)"],
  limitHelp: [
    "The plugin is restarted when it uses more. Memory shared with other plugins counts in full. Empty means no limit.",
    "超えるとプラグインを再起動します。他のプラグインと共有するメモリーも全量が数えられます。空欄なら無制限です。",
    "超出后插件将被重启。与其他插件共享的内存也全部计入。留空表示不限制。",
  ],
});

interface DetailsProps {
  plugin: PluginOverview;
  detail: PluginDetail;
  warnings: HostedWarning[];
}

export function DetailsTab({ plugin, detail, warnings }: DetailsProps) {
  // The page already shows a failed upgrade, above its tabs.
  const ownWarnings = detail.warnings.filter((each) => each !== detail.failed_upgrade?.message);
  const origins = useOrigins();
  const facts = [
    { label: "ID", value: <code>{plugin.id}</code> },
    { label: t("author"), value: Object.values(detail.author ?? {}).filter(Boolean).join(" · ") },
    { label: t("type"), value: detail.passive ? `${detail.type}, ${t("passive")}` : detail.type },
    { label: t("keywords"), value: plugin.keywords.join(", ") },
    { label: t("node"), value: plugin.node },
    { label: t("folder"), value: !plugin.node && <code>{detail.path}</code> },
    ...originFacts(origins.get(plugin.id)?.origin),
    { label: t("process"), value: detail.pid },
  ];
  return (
    <>
      <Warnings of={[...ownWarnings, ...warnings]} phrases={detail.phrases} />
      <div class="panes">
        <Card title={t("running")}>
          <Inline gap={20}>
            <RunSwitches plugin={plugin} />
          </Inline>
          <NumberSetting
            draftKey={["plugin", plugin.id, "memory-limit"]}
            label={t("limit")}
            help={t("limitHelp")}
            least={MIN_MEMORY_MB}
            saved={plugin.memory_limit_mb}
            save={(limit) => savePreferences(plugin.id, () => ({ memory_limit_mb: limit }))}
          />
        </Card>
        <Stack gap={16}>
          <Card title={t("about")}>
            <KeyValue items={facts.filter(({ value }) => value)} />
          </Card>
          <ReportedStatus plugin={plugin} />
        </Stack>
      </div>
    </>
  );
}

function ReportedStatus({ plugin: { id, revision } }: { plugin: PluginOverview }) {
  const { data, reload } = useResource<StatusReport>(
    path`/plugin/status?plugin_id=${id}`,
    revision,
  );
  useHostEvents(
    { reports: true },
    ({ fresh, reports }) => (fresh || reports?.includes(id)) && reload(),
  );
  return data?.source !== "plugin" ? null : (
    <Card title={t("reported")}>
      <KeyValue data={data.status} />
    </Card>
  );
}
