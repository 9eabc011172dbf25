/** Components that call the plugin. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../button.tsx";
import { type BaseProps, classes, type Loose, type Tone } from "../common.ts";
import { askToConfirm } from "../confirm.tsx";
import { InlineError } from "../errors.tsx";
import { Alert } from "../feedback.tsx";
import { Form, FormActions } from "../form.tsx";
import { useFaults } from "../schema/faults.ts";
import { SchemaFields } from "../schema/fields.tsx";
import { parseJson, sameJson } from "../schema/json.ts";
import { settle } from "../schema/settle.ts";
import { shapeOf, withDefaults, withKeywords } from "../schema/shape.ts";
import { word } from "../words.ts";
import { api } from "./api.ts";
import { panel } from "./surface-data.ts";
import type { ActionReply, HostedAction, JsonSchema } from "./types.ts";

interface Fallible {
  onError?: (error: Loose) => void;
}

/** Runs one piece of work at a time, and keeps its failure for showing. */
function useTask({ onError }: Fallible) {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  async function run(work: () => Promise<unknown>) {
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error });
      onError?.(error);
    }
  }
  return { run, busy: state.busy, failure: !!state.error && <InlineError error={state.error} /> };
}

export interface ActionProps extends BaseProps, Fallible {
  action?: HostedAction | null;
  actionId?: string;
  /** Whether to ask first, or the question. By default the action decides. */
  confirm?: boolean | string;
  refresh?: boolean;
  onResult?: (reply: ActionReply) => void;
}

function useAction({ actionId, refresh = true, ...props }: ActionProps) {
  const action = props.action ??
    panel.data.actions.find(({ id, entry_id }) => id === actionId || entry_id === actionId);
  const id = action?.id ?? actionId;
  const tone = action?.tone === "default" ? undefined : action?.tone;
  const task = useTask(props);

  /** Confirms, calls and refreshes; resolves to whether the action succeeded. */
  async function perform(args?: object): Promise<boolean> {
    const question = props.confirm ?? action?.confirm;
    const message = typeof question === "string" ? question : word("confirmQuestion");
    if (question && !await askToConfirm({ title: action?.label, message, tone })) return false;
    let succeeded = false;
    await task.run(async () => {
      const reply = await api.call(id!, args, { userInitiated: true });
      if (refresh && action?.refresh_context !== false) await api.refresh();
      props.onResult?.(reply);
      succeeded = true;
    });
    return succeeded;
  }
  return { action, id, tone, perform, disabled: task.busy || !id, failure: task.failure };
}

export interface ActionButtonProps extends ActionProps {
  values?: object;
  args?: object;
  label?: ComponentChildren;
  tone?: Tone;
  disabled?: boolean;
}

export function ActionButton(props: ActionButtonProps) {
  const { action, id, tone, perform, disabled, failure } = useAction(props);
  return (
    <div class={classes("neko-action-control", props.className)}>
      <Button
        tone={props.tone ?? tone}
        disabled={disabled || props.disabled}
        onClick={() => perform(props.values ?? props.args)}
      >
        {props.children ?? props.label ?? action?.label ?? id}
      </Button>
      {failure}
    </div>
  );
}

export interface RefreshButtonProps extends BaseProps, Fallible {
  label?: ComponentChildren;
  tone?: Tone;
  onRefresh?: () => void;
}

export function RefreshButton(props: RefreshButtonProps) {
  const { run, busy, failure } = useTask(props);
  const refresh = () => run(() => api.refresh().then(() => props.onRefresh?.()));
  return (
    <div class={classes("neko-action-control", props.className)}>
      <Button tone={props.tone} disabled={busy} onClick={refresh}>
        {props.children ?? props.label ?? word("refresh")}
      </Button>
      {failure}
    </div>
  );
}

/** With its defaults digit for digit, unless the panel has put a schema of its own there. */
function exactSchemaOf({ id, input_schema }: HostedAction): JsonSchema | null {
  const text = panel.inputSchemas[id];
  return text && sameJson(JSON.parse(text), input_schema) ? parseJson(text) : input_schema;
}

/** A panel is short of room, so a list of words or numbers is typed on one line. */
function withCommaLists(schema: JsonSchema | null | undefined): JsonSchema {
  return withKeywords(schema, ({ schema: { type, items } }) => {
    const isPlain = !items || ["string", "number"].includes(shapeOf(items).kind);
    return type === "array" && isPlain && { format: "commas" };
  });
}

export interface ActionFormProps extends ActionProps {
  submitLabel?: ComponentChildren;
  successMessage?: ComponentChildren;
}

/** A form with one field for each of the action's parameters. */
export function ActionForm(props: ActionFormProps) {
  const { action, tone, perform, disabled, failure } = useAction(props);
  const schema = withCommaLists(action && exactSchemaOf(action));
  const [edits, setEdits] = useState({});
  const [succeeded, setSucceeded] = useState(false);
  const { ref, faults, show, clearAt } = useFaults();
  const values = withDefaults(schema, edits);

  function change(changed: object, edited: string) {
    setEdits(changed);
    setSucceeded(false);
    clearAt(edited);
  }

  async function submit() {
    if (disabled) return;
    const { value, faults, isValid } = settle(schema, values, "arguments");
    setSucceeded(false);
    show(faults);
    if (isValid) setSucceeded(await perform(value));
  }

  return (
    <Form className={classes("neko-action-form", props.className)} onSubmit={submit}>
      <div ref={ref} style={{ display: "contents" }}>
        <SchemaFields schema={schema} values={values} faults={faults} onChange={change} />
      </div>
      {failure}
      {succeeded && <Alert tone="success">{props.successMessage ?? word("done")}</Alert>}
      <FormActions>
        <Button type="submit" tone={tone} disabled={disabled}>
          {props.submitLabel ?? action?.label ?? word("submit")}
        </Button>
      </FormActions>
    </Form>
  );
}
