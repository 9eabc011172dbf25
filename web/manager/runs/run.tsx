/** A run as the host describes it. */

import { type Loose, StatusBadge, type Tone } from "../../kit/index.ts";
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
} satisfies Record<string, Tone>;

export interface RunRow {
  run_id: string;
  plugin_id: string;
  entry_id: string;
  caller: string;
  status: keyof typeof TONES;
  created_at: number;
  started_at: number | null;
  finished_at: number | null;
  progress: number | null;
}

interface ExportPreview {
  id: string;
  label: string | null;
  description: string | null;
  text?: string;
  url?: string;
  bytes?: number;
  is_image?: boolean;
}

export interface RunDetail extends RunRow {
  stage: string | null;
  message: string | null;
  step: number | null;
  step_total: number | null;
  eta_seconds: number | null;
  error: { code: string; message: string; details: Loose; traceback?: string } | null;
  args: string;
  exports: ExportPreview[];
  export_count: number;
  result?: string;
  result_bytes?: number;
  model_view?: string;
  model_fields?: string[] | null;
  withheld?: "passive" | "hidden";
}

export async function startRun(pluginId: string, entryId: string, args: object = {}) {
  const run = await orToast(api.post("/runs", { plugin_id: pluginId, entry_id: entryId, args }));
  return run?.run_id as string | undefined;
}

export function useRun(id: string): Resource<RunDetail> {
  const run = useResource<RunDetail>(path`/api/runs/${id}`);
  useHostEvents({ runs: true }, ({ fresh, runs, runs_skipped }) => {
    if (!run.data?.finished_at && (fresh || runs_skipped || runs?.includes(id))) run.reload();
  });
  // A host that has restarted no longer knows the run, which would otherwise seem to go on.
  return run.error && !run.data?.finished_at ? { ...run, data: undefined } : run;
}

export function RunBadge({ run }: { run: RunRow }) {
  return <StatusBadge tone={TONES[run.status]}>{t(run.status)}</StatusBadge>;
}

export function durationOf({ started_at, finished_at }: RunRow): string {
  return started_at && finished_at ? formatDuration((finished_at - started_at) * 1000) : "";
}
