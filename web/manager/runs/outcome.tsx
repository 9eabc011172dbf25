/** One run as it goes on and once it has ended. */

import { safeUrl } from "../../kit/common.ts";
import { Alert, Button, Card, CodeBlock, Inline, Progress } from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { RunDetail } from "../../replies.ts";
import { Refusals } from "../access/refusals.tsx";
import { api, orToast, path } from "../core/api.ts";
import { formatBytes, formatDuration } from "../core/format.ts";
import { usePlugin } from "../plugins/control.ts";
import { JsonText, Problem } from "../ui/output.tsx";
import { SignedImage } from "../ui/signed-image.tsx";
import { Download, isCut, JsonPane, Pane } from "./pane.tsx";
import { durationOf, RunBadge } from "./run.tsx";
import { t } from "./words.ts";

export function RunOutcome({ run }: { run: RunDetail }) {
  const { error, result, model_fields: fields } = run;
  const plugin = usePlugin(run.plugin_id);
  const lackedRight = error?.code === "PLUGIN_PERMISSION_DENIED" && error.details?.right;
  const summary = (
    <div class="neko-inline" role="status">
      <span class="note">{durationOf(run)}</span>
      <RunBadge run={run} />
    </div>
  );
  return (
    <Card title={t("outcome")} actions={summary} className="outcome">
      {!run.finished_at && <RunProgress run={run} />}
      {run.still_finishing && <Alert tone="warning">{t("aboutFinishing")}</Alert>}
      {plugin && lackedRight && <Refusals plugin={plugin} only={lackedRight} withDenied />}
      {error && run.status !== "canceled" && (
        <Problem title={error.details?.fields ? t("refused") : error.code} {...error}>
          {error.details != null && !lackedRight && !error.details.fields && (
            <JsonText text={JSON.stringify(error.details, null, 2)} />
          )}
        </Problem>
      )}
      {run.is_saved && run.status === "succeeded" && <p class="note">{t("notKept")}</p>}
      {result !== undefined && (
        <div class="panes">
          <JsonPane
            title={t("result")}
            extras={<Download href={path`/api/runs/${run.run_id}/result`} />}
            text={result}
            note={isCut(result) && t("cut", { size: formatBytes(run.result_bytes!) })}
          />
          {run.withheld && (
            <Pane title={t("modelView")}>
              <Alert>{t(run.withheld)}</Alert>
            </Pane>
          )}
          {run.model_view !== undefined && (
            <JsonPane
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

function RunProgress({ run }: { run: RunDetail }) {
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

function Exports({ run: { run_id, exports, export_count: count } }: { run: RunDetail }) {
  const shown = exports.length;
  const note = count > shown && <span class="note">{t("latestExports", { shown, count })}</span>;
  return (
    <Pane title={t("exports")} extras={note} className="exports">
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
            {item.is_image && <SignedImage src={href} alt={label} />}
            {item.url && (
              <a href={safeUrl(item.url)} target="_blank" rel="noreferrer">{item.url}</a>
            )}
          </div>
        );
      })}
    </Pane>
  );
}
