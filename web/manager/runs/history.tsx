import { useState } from "preact/hooks";
import { Button, DataTable, Inline, SegmentedControl } from "../../kit/index.ts";
import type { RunRow, RunRows } from "../../replies.ts";
import { path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { formatTime } from "../core/format.ts";
import { useResource } from "../core/resource.ts";
import { Link, useQueryChoice, useQueryParameter } from "../core/router.tsx";
import { PluginFilter, PluginLink } from "../plugins/identity.tsx";
import { Loaded, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { approvalOf, callerOf, durationOf, RunBadge } from "./run.tsx";
import { t } from "./words.ts";

const PAGE = 100;
const MAX_LISTED = 1000;

const FILTERS = {
  all: "",
  active: "&status=queued&status=running&status=cancel_requested",
  succeeded: "&status=succeeded",
  failed: "&status=failed&status=timeout",
  approvals: "&category=answered&category=refused",
  internal: "&category=internal",
};
const FILTER_NAMES = Object.keys(FILTERS) as (keyof typeof FILTERS)[];

export function RunsView() {
  return (
    <View title={common("history")} subtitle={t("about")}>
      <RunList />
    </View>
  );
}

/** The runs of one plugin or, without `pluginId`, of those that the user picks. */
export function RunList({ pluginId }: { pluginId?: string }) {
  const [picked, pick] = useQueryParameter("plugin");
  const [filter, setFilter] = useQueryChoice("status", FILTER_NAMES);
  const [limit, setLimit] = useState(PAGE);
  const history = useResource<RunRows>(
    path`/api/runs?plugin_id=${pluginId ?? picked}&limit=${limit}` + FILTERS[filter],
  );
  useHostEvents({ runs: true }, ({ fresh, runs }) => (fresh || runs) && history.reload());

  const columns = [
    {
      key: "entry",
      label: t("entry"),
      render: (run: RunRow) => (
        <Link class="plain-link" href={path`/history/${run.run_id}`}>{run.entry_id}</Link>
      ),
    },
    {
      key: "plugin",
      label: common("plugin"),
      render: (run: RunRow) => <PluginLink id={run.plugin_id} />,
    },
    { key: "status", label: common("status"), render: (run: RunRow) => <RunBadge run={run} /> },
    { key: "caller", label: t("caller"), render: callerOf },
    { key: "approval", label: t("approval"), render: approvalOf },
    { key: "time", label: common("time"), render: (run: RunRow) => formatTime(run.created_at) },
    {
      key: "duration",
      label: t("duration"),
      render: (run: RunRow) =>
        durationOf(run) || (run.progress !== null && `${Math.round(run.progress * 100)}%`) || "",
    },
  ].filter(({ key }) =>
    key === "approval" ? history.data?.runs.some(approvalOf) : key !== "plugin" || !pluginId
  );

  return (
    <>
      <div class="filters">
        <SegmentedControl
          aria-label={common("status")}
          value={filter}
          options={FILTER_NAMES.map((value) => ({ value, label: t(value) }))}
          onChange={setFilter}
        />
        {!pluginId && <PluginFilter value={picked} onChange={pick} />}
      </div>
      <Loaded from={history}>
        {({ runs }) => (
          <>
            <DataTable data={runs} columns={columns} rowKey="run_id" emptyText={t("none")} />
            {runs.length === limit && limit < MAX_LISTED && (
              <Inline justify="center">
                <Button tone="default" onClick={() => setLimit(MAX_LISTED)}>{t("more")}</Button>
              </Inline>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
