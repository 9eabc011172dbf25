import { useEffect, useRef, useState } from "preact/hooks";
import { Alert, Button, Card, Field, Form, Switch, Textarea, TextBlock } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { EntryView, PluginOverview, RunDetail } from "../../replies.ts";
import { api, path } from "../core/api.ts";
import { localized } from "../core/i18n.ts";
import { isTable } from "../core/json.ts";
import { useQueryParameter } from "../core/router.tsx";
import { useFaults } from "../forms/faults.ts";
import { SchemaFields } from "../forms/fields.tsx";
import { propertiesOf, withDefaults } from "../forms/schema.ts";
import { type Faults, settle, Typed } from "../forms/settle.ts";
import { isUp } from "../plugins/control.ts";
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

export function EntryForm(
  { plugin, entry }: { plugin: PluginOverview; entry: EntryView },
) {
  const schema = entry.input_schema;
  const [draft, setDraft] = useState<Record<string, unknown> | Typed>(() =>
    withDefaults(schema, {})
  );
  const [runId, setRunId] = useQueryParameter("run");
  const { ref, faults, show, keepOnly } = useFaults();
  const ownRun = useRef("");
  const canRun = isUp(plugin) || plugin.status === "starting";

  // A link to an earlier run brings its arguments.
  useEffect(() => {
    if (!runId || runId === ownRun.current) return;
    api.get(path`/api/runs/${runId}/args`).then(
      (args) => setDraft(withDefaults(schema, args)),
      () => setRunId(""),
    );
  }, [runId]);

  function change(changed: typeof draft) {
    setDraft(changed);
    keepOnly(settle(schema, changed).faults);
  }

  function switchEditor(toJson: boolean) {
    const { value, faults, isValid } = settle(schema, draft);
    if (!toJson && !isValid) return show(faults);
    change(toJson ? new Typed(JSON.stringify(value, null, 2), "json") : value);
  }

  async function submit() {
    const { value, faults, isValid } = settle(schema, draft);
    show(faults);
    const started = isValid && canRun && await startRun(plugin.id, entry.id, value);
    if (started) setRunId(ownRun.current = started);
  }

  function submitOnKey(event: KeyboardEvent) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    submit();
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
              <Field label={common("arguments")} error={faults[""]}>
                <Textarea
                  className="code-editor"
                  rows={8}
                  spellcheck={false}
                  value={draft.text}
                  onChange={(text) => change(new Typed(text, "json"))}
                />
              </Field>
            )
            : propertiesOf(schema).length
            ? <SchemaFields schema={schema} values={draft} faults={faults} onChange={change} />
            : <p class="note">{t("noArguments")}</p>}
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
      {runId && <CurrentRun id={runId} onRefused={show} />}
    </div>
  );
}

function CurrentRun({ id, onRefused }: { id: string; onRefused: (faults: Faults) => void }) {
  const run = useRun(id);
  const place = useRef<HTMLDivElement>(null);
  const { status, error }: Partial<RunDetail> = run.data ?? {};
  useEffect(() => {
    const fields = error?.details?.fields;
    if (isTable(fields)) {
      onRefused(Object.fromEntries(Object.entries(fields).map(([at, why]) => [at, String(why)])));
    } else if (status) place.current!.scrollIntoView({ block: "nearest" });
  }, [id, status]);
  return (
    <div ref={place}>
      <Loaded from={run}>{(data) => <RunOutcome run={data} />}</Loaded>
    </div>
  );
}
