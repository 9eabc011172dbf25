/** The tokens that plugins have used. */

import { Card, DataTable, StatusBadge } from "../../kit/index.ts";
import type { AllSpending, PluginSpending, SpentOnDay } from "../../replies.ts";
import { locale } from "../core/i18n.ts";
import { usePolled } from "../core/resource.ts";
import { PluginLink } from "../plugins/identity.tsx";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { t } from "./model-words.ts";

const COUNTS = ["requests", "input_tokens", "output_tokens"] as const;

export function formatCount(count: number): string {
  return count.toLocaleString(locale.value);
}

export function OverBudget({ spending }: { spending: PluginSpending }) {
  return spending.is_over_budget ? <StatusBadge tone="warning" label={t("over")} /> : null;
}

export function Days({ days }: { days: SpentOnDay[] }) {
  const counts = COUNTS.map((key) => ({
    key,
    label: t(key),
    render: (day: SpentOnDay) => formatCount(day[key]),
  }));
  const columns = [{ key: "day", label: t("day") }, ...counts];
  return days.length ? <DataTable data={days} columns={columns} rowKey="day" /> : null;
}

export function SpendingOfAll() {
  const all = usePolled<AllSpending>("/api/spending");
  if (!all.error && !all.data?.plugins.length) return null;
  const column = (key: string, label: string, count: (it: PluginSpending) => number) => (
    { key, label, render: (it: PluginSpending) => formatCount(count(it)) }
  );
  const columns = [
    {
      key: "plugin",
      label: common("plugin"),
      render: (it: PluginSpending) => (
        <div class="neko-inline">
          <PluginLink id={it.plugin_id} tab="access" />
          <OverBudget spending={it} />
        </div>
      ),
    },
    column("today", t("usedToday"), (it) => it.tokens_today),
    column("budget", t("budget"), (it) => it.daily_tokens),
    column("lately", t("usedLately"), (it) => tokensOf(it.days)),
  ];
  return (
    <Card title={t("spending")}>
      <Loaded from={all}>
        {({ plugins }) => (
          <>
            <DataTable data={plugins} columns={columns} rowKey="plugin_id" />
            <details class="more">
              <summary>{t("allByDay")}</summary>
              <Days days={summed(plugins.flatMap(({ days }) => days))} />
            </details>
          </>
        )}
      </Loaded>
    </Card>
  );
}

function tokensOf(days: SpentOnDay[]): number {
  return days.reduce((sum, day) => sum + day.input_tokens + day.output_tokens, 0);
}

/** One row for each day, newest first. */
function summed(days: SpentOnDay[]): SpentOnDay[] {
  const sums = new Map<string, SpentOnDay>();
  for (const spent of days) {
    const sum = { ...spent };
    for (const key of COUNTS) sum[key] += sums.get(spent.day)?.[key] ?? 0;
    sums.set(spent.day, sum);
  }
  return [...sums.values()].sort((a, b) => b.day.localeCompare(a.day));
}
