/** The two ways to edit a layer of config. Until it is edited, each follows the saved values. */

import { useMemo, useRef, useState } from "preact/hooks";
import { Button, Card, CodeBlock, Field, Form, Textarea } from "../../kit/index.ts";
import { useFaults } from "../../kit/schema/faults.ts";
import { SchemaFields } from "../../kit/schema/fields.tsx";
import { parseExact } from "../../kit/schema/json.ts";
import { settle } from "../../kit/schema/settle.ts";
import { withDefaults } from "../../kit/schema/shape.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import type { ConfigForm, FormOutcome } from "../../replies.ts";
import { type DraftKey, useDraft } from "../core/drafts.ts";
import { localized } from "../core/i18n.ts";
import { refusedFields } from "../forms/faults.ts";
import { errorText } from "../messages/explain.ts";
import { Problem } from "../ui/output.tsx";
import { common } from "../ui/words.ts";
import { clashes, patchBetween, type Table, withInherited } from "./patch.ts";
import { t } from "./words.ts";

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
  save: (patch: Table, isHot: boolean) => Promise<FormOutcome>;
}) {
  const [edit, setEdit] = useDraft<{ before: Table; draft: Table }>([...layer, "form"]);
  const [error, setError] = useState<unknown>();
  const warnedOf = useRef("");
  const { ref, faults, show, clearAt } = useFaults();
  const { schema, stored, saved } = useMemo(() => {
    const stored: Table = parseExact(form.values);
    const schema = withInherited(form.schema, stored, parseExact(form.inherited));
    return { schema, stored, saved: withDefaults(schema, stored) };
  }, [form]);

  function change(draft: Table, edited: string) {
    setEdit({ before: edit?.before ?? saved, draft });
    clearAt(edited);
  }

  function revert() {
    setEdit(undefined);
    setError(undefined);
    show({});
  }

  const [submit] = useSingleAction(async () => {
    if (!edit) return;
    const before = settle(schema, edit.before, "config");
    const after = settle(schema, edit.draft, "config");
    setError(undefined);
    // What was wrong already is shown, but does not keep another field from being saved.
    if (Object.entries(after.faults).some(([at, why]) => before.faults[at] !== why)) {
      return show(after.faults);
    }
    const patch = patchBetween(schema, stored, before.value, after.value);
    // An empty table would mean that it is to be emptied.
    if (!Object.keys(patch).length) return after.isValid ? revert() : show(after.faults);
    const current = settle(schema, saved, "config").value;
    const meanwhile = patchBetween(schema, { ...saved, ...stored }, before.value, current);
    const clashing = clashes(patch, meanwhile);
    if (clashing.length && warnedOf.current !== JSON.stringify(meanwhile)) {
      warnedOf.current = JSON.stringify(meanwhile);
      return show(Object.fromEntries(clashing.map((path) => [path, t("changedElsewhere")])));
    }
    const isHot = Object.keys(patch).every((name) => schema.properties[name].hot);
    await save(patch, isHot).then(({ refused }) => {
      show(refused ? refusedFields(refused) : after.faults);
      // What was typed meanwhile is still unsaved.
      if (!refused) {
        setEdit((now) => now === edit ? undefined : now && { ...now, before: edit.draft });
      }
    }, setError);
  });

  return (
    <div class="neko-stack narrow" ref={ref}>
      <Card>
        <Form onSubmit={submit}>
          <SchemaFields
            schema={schema}
            values={edit?.draft ?? saved}
            faults={faults}
            textOf={localized}
            onChange={change}
          />
          {error !== undefined && <Problem error={error} />}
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
  save: (edit: { text: string; previous: string }) => Promise<unknown>;
}) {
  const [edit, setEdit] = useDraft<{ text: string; previous: string }>([...layer, "toml"]);
  const [error, setError] = useState("");

  function revert() {
    setEdit(undefined);
    setError("");
  }

  const [submit] = useSingleAction(() =>
    edit && save(edit).then(() => {
      setError("");
      setEdit((now) => now === edit ? undefined : now && { ...now, previous: edit.text });
    }, (cause) => setError(errorText(cause)))
  );

  return (
    <div class="panes">
      <Card>
        <Form onSubmit={submit}>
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
