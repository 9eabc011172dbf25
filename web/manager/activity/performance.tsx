import { useState } from "preact/hooks";
import { DataTable, StatCard } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { Sample, Usage } from "../../replies.ts";
import { useHostEvents } from "../core/events.ts";
import { formatBytes, formatDuration, formatPercent } from "../core/format.ts";
import { PluginLink } from "../plugins/identity.tsx";
import { Loading, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";

const POINTS = 60;
const NOTHING = "–";

const t = words({
  about: [
    "Memory and CPU are measured only while this page is open. Calls are those in the history.",
    "メモリーと CPU はこのページを開いている間だけ計測します。呼び出しは実行履歴の集計です。",
    "内存和 CPU 仅在此页面打开时测量。调用数据来自运行记录。",
  ],
  memory: ["Memory", "メモリー", "内存"],
  cpu: ["CPU", "CPU", "CPU"],
  allMemory: ["Memory, with the host", "メモリー（ホストを含む）", "内存（含主机）"],
  allCpu: ["CPU, with the host", "CPU（ホストを含む）", "CPU（含主机）"],
  latency: ["Call latency, median", "呼び出し時間（中央値）", "调用耗时（中位数）"],
  calls: ["Calls", "呼び出し", "调用次数"],
  failed: ["Failed", "失敗", "失败"],
  median: ["Median", "中央値", "中位数"],
  p95: ["95th percentile", "95 パーセンタイル", "95 分位"],
  peak: ["Peak: {value}", "最大: {value}", "峰值：{value}"],
  none: ["No plugin is running", "稼働中のプラグインはありません", "没有正在运行的插件"],
});

function useSamples(): Sample[] {
  const [samples, setSamples] = useState<Sample[]>([]);
  useHostEvents({ metrics: true }, ({ metrics }) => {
    if (metrics) setSamples((earlier) => [...earlier, metrics].slice(-POINTS));
  });
  return samples;
}

interface ChartProps {
  label: string;
  values: number[];
  format: (value: number) => string;
  /** The figure in large type. By default, the last value. */
  headline?: number;
  /** The top of the scale is at least this, so that noise stays flat. */
  least?: number;
}

function Chart({ label, values, format, headline = values.at(-1), least = 1 }: ChartProps) {
  const peak = Math.max(0, ...values);
  const top = Math.max(peak, least) * 1.15;
  const line = (values.length === 1 ? [...values, ...values] : values)
    .map((value, at, all) => `${at / (all.length - 1) * 100},${39 - value / top * 38}`).join(" ");
  return (
    <StatCard
      className="chart"
      label={label}
      value={headline === undefined ? NOTHING : format(headline)}
    >
      <span class="note">{values.length > 0 && t("peak", { value: format(peak) })}</span>
      <svg viewBox="0 0 100 40" preserveAspectRatio="none" aria-hidden="true">
        <polygon points={line && `0,40 ${line} 100,40`} />
        <polyline points={line} />
      </svg>
    </StatCard>
  );
}

function UsageCharts({ usages, labels }: { usages: Usage[]; labels: [string, string] }) {
  return (
    <>
      <Chart label={labels[0]} values={usages.map((it) => it.memory_bytes)} format={formatBytes} />
      <Chart
        label={labels[1]}
        values={usages.map((it) => it.cpu_percent)}
        format={formatPercent}
        least={10}
      />
    </>
  );
}

export function PluginCharts({ id }: { id: string }) {
  const samples = useSamples();
  if (!samples.length) return <Loading />;
  const calls = samples.at(-1)!.calls[id];
  const usages = samples.flatMap(({ plugins }) => plugins[id] ?? []);
  return (
    <>
      <div class="charts">
        <UsageCharts
          usages={samples.at(-1)!.plugins[id] ? usages : []}
          labels={[t("memory"), t("cpu")]}
        />
        <Chart
          label={t("latency")}
          values={calls?.latest_ms ?? []}
          headline={calls?.median_ms}
          format={formatDuration}
        />
      </div>
      <div class="charts">
        <StatCard label={t("calls")} value={calls?.count ?? 0} />
        <StatCard label={t("failed")} value={calls?.failed ?? 0} />
        <StatCard label={t("p95")} value={calls ? formatDuration(calls.p95_ms) : NOTHING} />
      </div>
      <p class="note">{t("about")}</p>
    </>
  );
}

function total({ host, plugins }: Sample): Usage {
  return Object.values(plugins).reduce((sum, usage) => ({
    memory_bytes: sum.memory_bytes + usage.memory_bytes,
    cpu_percent: sum.cpu_percent + usage.cpu_percent,
  }), host);
}

export function PerformanceView() {
  const samples = useSamples();
  const latest = samples.at(-1);
  return (
    <View title={common("performance")} subtitle={t("about")}>
      {latest
        ? (
          <>
            <div class="charts">
              <UsageCharts usages={samples.map(total)} labels={[t("allMemory"), t("allCpu")]} />
            </div>
            <UsageTable sample={latest} />
          </>
        )
        : <Loading />}
    </View>
  );
}

function UsageTable({ sample: { plugins, calls } }: { sample: Sample }) {
  const megabytes = (id: string) => Math.round((plugins[id]?.memory_bytes ?? 0) / 2 ** 20);
  const rows = Object.keys({ ...plugins, ...calls })
    .sort((a, b) => megabytes(b) - megabytes(a))
    .map((id) => ({
      id,
      plugin: <PluginLink id={id} tab="performance" />,
      memory: plugins[id] ? formatBytes(plugins[id].memory_bytes) : NOTHING,
      cpu: plugins[id] ? formatPercent(plugins[id].cpu_percent) : NOTHING,
      calls: calls[id]?.count ?? 0,
      failed: calls[id]?.failed ?? 0,
      median: calls[id] ? formatDuration(calls[id].median_ms) : NOTHING,
      p95: calls[id] ? formatDuration(calls[id].p95_ms) : NOTHING,
    }));
  const figures = ["memory", "cpu", "calls", "failed", "median", "p95"] as const;
  const columns = [
    { key: "plugin", label: common("plugin") },
    ...figures.map((key) => ({ key, label: t(key) })),
  ];
  return <DataTable data={rows} columns={columns} rowKey="id" emptyText={t("none")} />;
}
