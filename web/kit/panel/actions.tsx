/** Components that call the plugin. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../button.tsx";
import { Select, Switch } from "../choices.tsx";
import { type BaseProps, classes, type Loose, type Tone } from "../common.ts";
import { useConfirm } from "../dialogs.tsx";
import { InlineError } from "../errors.tsx";
import { Alert } from "../feedback.tsx";
import { Field, Form, FormActions } from "../form.tsx";
import { Input, Textarea } from "../inputs.tsx";
import { useForm } from "../use-form.ts";
import { word } from "../words.ts";
import { api } from "./api.ts";
import { initialInput, kindOf, readInput } from "./schema-fields.ts";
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
  const ask = useConfirm();

  /** Confirms, calls and refreshes; resolves to whether the action succeeded. */
  async function perform(args?: object): Promise<boolean> {
    const question = props.confirm ?? action?.confirm;
    const message = typeof question === "string" ? question : word("confirmQuestion");
    if (question && !await ask({ title: action?.label, message, tone })) return false;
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

function SchemaControl(
  { schema, value, onChange }: { schema: JsonSchema; value: Loose; onChange(value: Loose): void },
) {
  const kind = kindOf(schema);
  if (kind === "boolean") return <Switch checked={value} onChange={onChange} />;
  if (kind === "object") return <Textarea value={value} onChange={onChange} />;
  if (kind !== "enum") return <Input value={value} onChange={onChange} />;
  return <Select value={value} options={schema.enum!.map(String)} onChange={onChange} />;
}

export interface ActionFormProps extends ActionProps {
  submitLabel?: ComponentChildren;
  successMessage?: ComponentChildren;
}

/** A form with one field for each of the action's parameters. */
export function ActionForm(props: ActionFormProps) {
  const { action, tone, perform, disabled, failure } = useAction(props);
  const { properties = {}, required = [] } = action?.input_schema ?? {};
  const form = useForm<Record<string, Loose>>({});
  const [succeeded, setSucceeded] = useState(false);
  const fields = Object.entries(properties).map(([name, schema]) => {
    const input = form.values[name] ?? initialInput(schema);
    return { name, schema, input, ...readInput(schema, input, required.includes(name)) };
  });

  async function submit() {
    setSucceeded(false);
    if (!form.validate(() => Object.fromEntries(fields.map((it) => [it.name, it.problem])))) return;
    setSucceeded(await perform(Object.fromEntries(fields.map((it) => [it.name, it.value]))));
  }

  return (
    <Form className={classes("neko-action-form", props.className)} onSubmit={submit}>
      {fields.map(({ name, schema, input }) => (
        <Field
          key={name}
          label={schema.title ?? name}
          help={schema.description}
          error={form.errors[name]}
          required={required.includes(name)}
        >
          <SchemaControl schema={schema} value={input} onChange={form.field(name).onChange} />
        </Field>
      ))}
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
