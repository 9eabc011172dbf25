/** The two ways to edit a layer of config. Until it is edited, each follows the saved values. */

import { useState } from "preact/hooks";
import { messageOf } from "../../kit/common.ts";
import {
  Button,
  Card,
  CodeBlock,
  Field,
  Form,
  InlineError,
  type Loose,
  Textarea,
} from "../../kit/index.ts";
import type { ConfigForm } from "../../replies.ts";
import { type DraftKey, useDraft } from "../core/drafts.ts";
import { isTable, sameJson } from "../core/json.ts";
import { useFaults } from "../forms/faults.ts";
import { SchemaFields } from "../forms/fields.tsx";
import { propertiesOf, withDefaults } from "../forms/schema.ts";
import { settle } from "../forms/settle.ts";
import { common } from "../ui/words.ts";
import { t } from "./words.ts";

type Table = Record<string, unknown>;

/** Only what differs, so that a default stays a default and the plugin's own writes are kept. */
function patchBetween(schema: Loose, before: Table, after: Table): Table {
  const changes = propertiesOf(schema)
    .filter(({ name }) => !sameJson(before[name] ?? null, after[name] ?? null))
    .map(({ name, kind, schema }) => {
      const [old, value] = [before[name], after[name]];
      if (!isTable(value)) return [name, withoutNulls(value) ?? "__DELETE__"];
      if (kind === "object" && isTable(old)) return [name, patchBetween(schema, old, value)];
      return [name, { ...withoutNulls(value) as Table, __replace__: true }];
    });
  return Object.fromEntries(changes);
}

/** TOML has no null. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isTable(value)) return value;
  const kept = Object.entries(value).filter(([, item]) => item != null);
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutNulls(item)]));
}

function Actions({ isEdited, onRevert }: { isEdited: boolean; onRevert: () => void }) {
  return (
    <div class="neko-inline save-bar">
      <Button type="submit" look="solid" disabled={!isEdited}>{common("save")}</Button>
      <Button tone="default" disabled={!isEdited} onClick={onRevert}>{t("revert")}</Button>
      {isEdited && <span class="note">{t("unsaved")}</span>}
    </div>
  );
}

export function FormEditor({ layer, form, save }: {
  layer: DraftKey;
  form: ConfigForm;
  save: (patch: Table, isHot: boolean) => Promise<void>;
}) {
  const { schema, section } = form;
  const [edit, setEdit] = useDraft<{ before: Table; draft: Table }>([...layer, "form"]);
  const [error, setError] = useState<unknown>();
  const { ref, faults, show, keepOnly } = useFaults();
  const saved = withDefaults(schema, form.values);
  const settled = (draft: Table) => settle(schema, draft, { keepsEmptyText: true });

  function change(draft: Table) {
    setEdit({ before: edit?.before ?? saved, draft });
    keepOnly(settled(draft).faults);
  }

  function revert() {
    setEdit(undefined);
    setError(undefined);
    show({});
  }

  function submit() {
    const { value, faults, isValid } = settled(edit!.draft);
    show(faults);
    if (!isValid) return;
    const patch = patchBetween(schema, settled(edit!.before).value, value);
    // An empty table would mean that it is to be emptied.
    if (!Object.keys(patch).length) return revert();
    const isHot = Object.keys(patch).every((name) => schema.properties[name].hot);
    save(section ? { [section]: patch } : patch, isHot).then(revert, setError);
  }

  return (
    <div class="neko-stack narrow" ref={ref}>
      <Card>
        <Form onSubmit={submit}>
          <SchemaFields
            schema={schema}
            values={edit?.draft ?? saved}
            faults={faults}
            onChange={change}
          />
          {error !== undefined && <InlineError error={error} />}
          <Actions isEdited={!!edit} onRevert={revert} />
        </Form>
      </Card>
    </div>
  );
}

export function TomlEditor({ layer, path, text, merged, save }: {
  layer: DraftKey;
  path: string;
  text: string;
  merged: string;
  save: (edit: { text: string; previous: string }) => Promise<void>;
}) {
  const [edit, setEdit] = useDraft<{ text: string; previous: string }>([...layer, "toml"]);
  const [error, setError] = useState("");

  function revert() {
    setEdit(undefined);
    setError("");
  }

  return (
    <div class="panes">
      <Card>
        <Form onSubmit={() => save(edit!).then(revert, (cause) => setError(messageOf(cause)))}>
          <Field label={t("changes")} help={<code>{path}</code>} error={error}>
            <Textarea
              className="code-editor"
              rows={14}
              spellcheck={false}
              placeholder={merged ? t("noChanges") : t("noConfig")}
              value={edit?.text ?? text}
              onChange={(typed) => setEdit({ text: typed, previous: edit?.previous ?? text })}
            />
          </Field>
          <Actions isEdited={!!edit} onRevert={revert} />
        </Form>
      </Card>
      {merged && (
        <Card>
          <Field label={t("merged")}>
            <CodeBlock>{merged}</CodeBlock>
          </Field>
        </Card>
      )}
    </div>
  );
}
