import { useEffect, useRef } from "preact/hooks";
import { Alert, Button, Card, Field, Form, Switch, Textarea, TextBlock } from "../../kit/index.ts";
import { type Faults, useFaults } from "../../kit/schema/faults.ts";
import { faultText, SchemaFields } from "../../kit/schema/fields.tsx";
import { isTable, parseExact } from "../../kit/schema/json.ts";
import { settle, Typed } from "../../kit/schema/settle.ts";
import { propertiesOf, withDefaults } from "../../kit/schema/shape.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import { words } from "../../kit/words.ts";
import type { EntryView, PluginOverview, RunDetail } from "../../replies.ts";
import { request } from "../../surface/request.ts";
import { path } from "../core/api.ts";
import { useDraft } from "../core/drafts.ts";
import { localized } from "../core/i18n.ts";
import { useQueryParameter } from "../core/router.tsx";
import { refusedFields } from "../forms/faults.ts";
import { takesCalls } from "../plugins/control.ts";
import { RunOutcome } from "../runs/outcome.tsx";
import { startRun, useRun } from "../runs/run.tsx";
import { Icon } from "../ui/icon.tsx";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { entryName } from "./naming.ts";

const t = words({
  asJson: ["Edit as JSON", "JSON で編集", "以 JSON 编辑"],
  noArguments: ["This entry takes no arguments.", "引数はありません。", "此入口没有参数。"],
  stopped: [
    "This plugin is not running. Start it to use its entries.",
    "このプラグインは停止中です。エントリーを使うには起動してください。",
    "此插件未运行。启动后即可使用其入口。",
  ],
});

type Arguments = Record<string, unknown> | Typed;

interface Draft {
  args: Arguments;
  /** The latest run that was started or opened here. */
  runId?: string;
  /** Whether `args` are those of that run. */
  isSent?: boolean;
}

export function EntryForm(
  { plugin, entry }: { plugin: PluginOverview; entry: EntryView },
) {
  const schema = entry.input_schema;
  const [kept, keep] = useDraft<Draft>(
    ["plugin", plugin.id, "entry", entry.id],
    ({ isSent }) => !isSent,
  );
  const draft = kept?.args ?? withDefaults(schema, {});
  const [linkedRun, setLinkedRun] = useQueryParameter("run");
  const runId = linkedRun || kept?.runId;
  const { ref, faults, show, clearAt } = useFaults();
  const canRun = takesCalls(plugin);

  // A link to an earlier run brings its arguments.
  useEffect(() => {
    if (!linkedRun || linkedRun === kept?.runId) return;
    request("GET", path`/api/runs/${linkedRun}/args`).then((reply) => reply.text()).then(
      (text) => keep({ args: withDefaults(schema, parseExact(text)), runId, isSent: true }),
      () => ref.current && setLinkedRun(""),
    );
  }, [linkedRun]);

  function change(args: Arguments, edited = "") {
    keep({ args, runId });
    clearAt(edited);
  }

  function switchEditor(toJson: boolean) {
    const { value, faults, isReadable } = settle(schema, draft, "arguments");
    if (!isReadable) return show(faults); // The other editor could not hold it.
    change(
      toJson ? new Typed(JSON.stringify(value, null, 2), "json") : withDefaults(schema, value),
    );
  }

  const [submit] = useSingleAction(async () => {
    const { value, faults, isValid } = settle(schema, draft, "arguments");
    show(faults);
    const started = isValid && canRun && await startRun(plugin.id, entry.id, value);
    if (!started) return;
    keep((now) => ({ args: now?.args ?? draft, runId: started, isSent: now === kept }));
    if (ref.current) setLinkedRun(started); // The user may have left meanwhile.
  });

  function submitOnKey(event: KeyboardEvent) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) submit();
  }

  return (
    <div class="neko-stack entry" ref={ref} onKeyDown={submitOnKey}>
      <Card
        title={entryName(entry)}
        actions={<code class="note one-line">{plugin.id}.{entry.id}</code>}
      >
        {entry.description && (
          <TextBlock className="text-muted" text={localized(entry.description)} />
        )}
        {!canRun && <Alert tone="warning">{t("stopped")}</Alert>}
        <Form onSubmit={submit}>
          {draft instanceof Typed
            ? (
              <Field label={common("arguments")} error={faultText(faults, "")}>
                <Textarea
                  className="code-editor"
                  rows={8}
                  spellcheck={false}
                  value={draft.text}
                  onChange={(text) => change(new Typed(text, "json"))}
                />
              </Field>
            )
            : (
              <>
                {!propertiesOf(schema).length && <p class="note">{t("noArguments")}</p>}
                <SchemaFields
                  schema={schema}
                  values={draft}
                  faults={faults}
                  textOf={localized}
                  onChange={change}
                />
              </>
            )}
          <div class="neko-toolbar">
            <Button type="submit" look="solid" disabled={!canRun}>
              <Icon name="play" />
              {common("run")}
            </Button>
            <Switch
              className="note"
              label={t("asJson")}
              checked={draft instanceof Typed}
              onChange={switchEditor}
            />
          </div>
        </Form>
      </Card>
      {runId && (
        <CurrentRun
          id={runId}
          isLinked={!!linkedRun}
          onRefused={(found) => kept?.isSent && show(found)}
        />
      )}
    </div>
  );
}

interface CurrentRunProps {
  id: string;
  /** Whether the address names it. Otherwise it is only what the form remembers. */
  isLinked: boolean;
  onRefused: (faults: Faults) => void;
}

function CurrentRun({ id, isLinked, onRefused }: CurrentRunProps) {
  const run = useRun(id);
  const place = useRef<HTMLDivElement>(null);
  const { status, error }: Partial<RunDetail> = run.data ?? {};
  useEffect(() => {
    const fields = error?.details?.fields;
    if (isTable(fields)) onRefused(refusedFields(fields));
    else if (status && isLinked) place.current!.scrollIntoView({ block: "nearest" });
  }, [id, status]);
  if (!isLinked && !run.data) return null; // The host may have restarted, and forgotten it.
  return (
    <div ref={place}>
      <Loaded from={run}>{(data) => <RunOutcome run={data} />}</Loaded>
    </div>
  );
}
