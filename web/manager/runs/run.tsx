/** A run as the host describes it. */

import { StatusBadge, type Tone } from "../../kit/index.ts";
import type { RunDetail, RunRow } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { formatDuration } from "../core/format.ts";
import { type Resource, useResource } from "../core/resource.ts";
import { t } from "./words.ts";

const TONES = {
  queued: "default",
  running: "info",
  cancel_requested: "warning",
  succeeded: "success",
  failed: "danger",
  canceled: "default",
  timeout: "danger",
} satisfies Record<RunRow["status"], Tone>;

export async function startRun(pluginId: string, entryId: string, args: object = {}) {
  const run = await orToast(api.post("/runs", { plugin_id: pluginId, entry_id: entryId, args }));
  return run?.run_id as string | undefined;
}

export function useRun(id: string): Resource<RunDetail> {
  const run = useResource<RunDetail>(path`/api/runs/${id}`);
  const isOver = run.data?.finished_at && !run.data.still_finishing;
  useHostEvents({ runs: true }, ({ fresh, runs, runs_skipped }) => {
    if (runs?.includes(id) || !isOver && (fresh || runs_skipped)) run.reload();
  });
  // A host that has restarted may no longer know the run, which would otherwise seem to go on.
  return run.error && !isOver ? { ...run, data: undefined } : run;
}

export function RunBadge({ run }: { run: RunRow }) {
  if (run.still_finishing) return <StatusBadge tone="warning">{t("finishing")}</StatusBadge>;
  return <StatusBadge tone={TONES[run.status]}>{t(run.status)}</StatusBadge>;
}

export function callerOf({ caller, acts_for: ai, token }: RunRow): string {
  const who = ai && ai !== caller ? t("onBehalf", { caller, ai }) : caller;
  return token ? t("withToken", { caller: who, name: token }) : who;
}

/** Empty if the call needed none, or is still waiting for it. */
export function approvalOf({ approval, finished_at }: RunRow): string {
  if (!approval) return "";
  if (approval.by === "nobody") return finished_at ? t("nobody") : "";
  const answer = t(approval.allowed ? "allowed" : "denied", { by: t(approval.by) });
  return approval.address ? `${answer} (${approval.address})` : answer;
}

export function durationOf({ started_at, finished_at }: RunRow): string {
  return started_at && finished_at ? formatDuration((finished_at - started_at) * 1000) : "";
}
