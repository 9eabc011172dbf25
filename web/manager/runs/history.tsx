import { useState } from "preact/hooks";
import { Button, Card, DataTable, Inline, SegmentedControl } from "../../kit/index.ts";
import { api, orToast, path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { formatTime } from "../core/format.ts";
import { useResource } from "../core/resource.ts";
import { Link, navigate, useQueryParameter } from "../core/router.tsx";
import { entryHref } from "../entries/entries.tsx";
import { PluginFilter, PluginLink } from "../plugins/identity.tsx";
import { common } from "../shell/words.ts";
import { Icon } from "../ui/icon.tsx";
import { Loaded, View } from "../ui/view.tsx";
import { durationOf, Pane, RunBadge, RunOutcome, type RunRow, useRun } from "./outcome.tsx";
import { t } from "./words.ts";

const PAGE = 100;
const MAX_LISTED = 1000;

const FILTERS = {
  all: [],
  active: ["queued", "running", "cancel_requested"],
  succeeded: ["succeeded"],
  failed: ["failed", "timeout"],
};
type Filter = keyof typeof FILTERS;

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
  const [filter, setFilter] = useQueryParameter("status", "all");
  const [limit, setLimit] = useState(PAGE);
  const statuses = (FILTERS[filter as Filter] ?? []).map((status) => `&status=${status}`).join("");
  const history = useResource<{ runs: RunRow[] }>(
    path`/api/runs?plugin_id=${pluginId ?? picked}&limit=${limit}` + statuses,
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
    { key: "caller", label: t("caller") },
    { key: "time", label: common("time"), render: (run: RunRow) => formatTime(run.created_at) },
    {
      key: "duration",
      label: t("duration"),
      render: (run: RunRow) =>
        durationOf(run) || (run.progress !== null && `${Math.round(run.progress * 100)}%`) || "",
    },
  ].filter(({ key }) => key !== "plugin" || !pluginId);

  return (
    <>
      <div class="filters">
        <SegmentedControl
          aria-label={common("status")}
          value={filter}
          options={(Object.keys(FILTERS) as Filter[]).map((value) => ({ value, label: t(value) }))}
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

export function RunView({ id }: { id: string }) {
  const resource = useRun(id);
  const run = resource.data;

  async function repeat() {
    const next = await orToast(api.post(path`/api/runs/${id}/repeat`));
    if (next) navigate(path`/history/${next.run_id}`);
  }

  const subtitle = run && (
    <>
      <PluginLink id={run.plugin_id} /> · {formatTime(run.created_at)} · {t("caller")}: {run.caller}
    </>
  );
  const actions = run && (
    <>
      <Link class="neko-button" href={entryHref(run.plugin_id, run.entry_id, id)}>{t("edit")}</Link>
      <Button look="solid" onClick={repeat}>
        <Icon name="reload" />
        {t("repeat")}
      </Button>
    </>
  );
  return (
    <View title={run?.entry_id ?? t("run")} subtitle={subtitle} actions={actions}>
      <Loaded from={resource}>
        {(run) => (
          <>
            <Card>
              <Pane title={t("arguments")} text={run.args} />
            </Card>
            <RunOutcome run={run} />
          </>
        )}
      </Loaded>
    </View>
  );
}
