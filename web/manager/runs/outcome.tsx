/** One run as it goes on and once it has ended. */

import type { ComponentChildren } from "preact";
import { type Loose, safeUrl, type Tone } from "../../kit/common.ts";
import {
  Alert,
  Button,
  Card,
  CodeBlock,
  Inline,
  Progress,
  StatusBadge,
  useClipboard,
} from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import { api, orToast, path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { formatBytes, formatDuration } from "../core/format.ts";
import { type Resource, useResource } from "../core/resource.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { JsonText, Problem } from "../ui/output.tsx";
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

export function RunOutcome({ run }: { run: RunDetail }) {
  const { error, result, model_fields: fields } = run;
  const summary = (
    <div class="neko-inline" role="status">
      <span class="note">{durationOf(run)}</span>
      <RunBadge run={run} />
    </div>
  );
  return (
    <Card title={t("outcome")} actions={summary} className="outcome">
      {!run.finished_at && <Underway run={run} />}
      {error && run.status !== "canceled" && (
        <Problem title={error.code} {...error}>
          {error.details != null && !error.details.fields && (
            <JsonText text={JSON.stringify(error.details, null, 2)} />
          )}
        </Problem>
      )}
      {result !== undefined && (
        <div class="panes">
          <Pane
            title={t("result")}
            text={result}
            note={result.endsWith("…") && t("cut", { size: formatBytes(run.result_bytes!) })}
          >
            <Download href={path`/api/runs/${run.run_id}/result`} />
          </Pane>
          {run.withheld && (
            <section class="pane" aria-label={t("modelView")}>
              <header>
                <h3>{t("modelView")}</h3>
              </header>
              <Alert>{t(run.withheld)}</Alert>
            </section>
          )}
          {run.model_view !== undefined && (
            <Pane
              title={t("modelView")}
              text={run.model_view}
              note={fields ? t("onlyFields", { fields: fields.join(", ") }) : t("allFields")}
            />
          )}
        </div>
      )}
      {run.export_count > 0 && <Exports run={run} />}
    </Card>
  );
}

function Underway({ run }: { run: RunDetail }) {
  const { stage, message, step, step_total: steps, eta_seconds: eta } = run;
  const label = [
    stage,
    message,
    step !== null && steps && `${step} / ${steps}`,
    eta !== null && t("eta", { time: formatDuration(eta * 1000) }),
  ].filter(Boolean).join(" · ");
  const fraction = run.progress ?? (step !== null && steps ? step / steps : null);
  return (
    <div class="underway">
      <Progress label={label || t(run.status)} value={fraction === null ? null : fraction * 100} />
      <Button
        tone="default"
        size="sm"
        onClick={() => orToast(api.post(path`/runs/${run.run_id}/cancel`))}
      >
        {word("cancel")}
      </Button>
    </div>
  );
}

interface PaneProps {
  title: string;
  text: string;
  note?: string | false;
  children?: ComponentChildren;
}

export function Pane({ title, text, note, children }: PaneProps) {
  const { write, copied } = useClipboard();
  return (
    <section class="pane" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {children}
        <IconButton
          icon={copied ? "check" : "copy"}
          label={t("copy")}
          onClick={() => write(text)}
        />
      </header>
      <JsonText text={text} />
      {note && <p class="note">{note}</p>}
    </section>
  );
}

function Download({ href }: { href: string }) {
  return (
    <a
      class="neko-button icon-button"
      data-look="ghost"
      href={href}
      download
      title={word("download")}
      aria-label={word("download")}
    >
      <Icon name="download" />
    </a>
  );
}

function Exports({ run: { run_id, exports, export_count: count } }: { run: RunDetail }) {
  const shown = exports.length;
  return (
    <section class="pane exports" aria-label={t("exports")}>
      <header>
        <h3>{t("exports")}</h3>
        {count > shown && <span class="note">{t("latestExports", { shown, count })}</span>}
      </header>
      {exports.map((item, index) => {
        const href = path`/api/runs/${run_id}/exports/${item.id}`;
        const label = item.label ?? t("export", { number: count - shown + index + 1 });
        return (
          <div key={item.id}>
            <Inline wrap={false}>
              <span class="one-line">{label}</span>
              <span class="note one-line">{item.description}</span>
              {item.bytes !== undefined && <span class="note">{formatBytes(item.bytes)}</span>}
              {item.url === undefined && <Download href={href} />}
            </Inline>
            {item.text !== undefined && <CodeBlock>{item.text}</CodeBlock>}
            {item.is_image && <img src={href} alt={label} />}
            {item.url && (
              <a href={safeUrl(item.url)} target="_blank" rel="noreferrer">{item.url}</a>
            )}
          </div>
        );
      })}
    </section>
  );
}
