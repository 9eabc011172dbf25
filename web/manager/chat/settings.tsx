/** The saved models, and the character who speaks through one of them. */

import {
  Button,
  Card,
  Field,
  Form,
  FormActions,
  Grid,
  Inline,
  Input,
  NumberInput,
  Select,
  StatusBadge,
  Textarea,
  useConfirm,
} from "../../kit/index.ts";
import { word } from "../../kit/words.ts";
import type { ChatSettings, ModelList, ModelView } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { discardDrafts, useDraft } from "../core/drafts.ts";
import { hostInfo } from "../core/events.ts";
import { useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { Problem } from "../ui/output.tsx";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { ModelForm, titleOf } from "./model-form.tsx";
import { outside, useSettingsForm } from "./settings-form.tsx";
import { t } from "./words.ts";

const SETTINGS = "/api/chat/settings";

interface ListProps {
  list: ModelList;
  reload: () => Promise<void>;
}

export function ModelSettings() {
  const revision = useObservable(hostInfo);
  const models = useResource<ModelList>("/api/models", revision);
  const settings = useResource<ChatSettings>(SETTINGS, revision);
  const reload = async () => void await Promise.all([models.reload(), settings.reload()]);
  return (
    <>
      <Card title={t("models")}>
        <Loaded from={models}>{(list) => <SavedModels list={list} reload={reload} />}</Loaded>
      </Card>
      {models.data && settings.data && (
        <Card title={t("companion")}>
          <CharacterForm saved={settings.data} list={models.data} reload={reload} />
        </Card>
      )}
    </>
  );
}

function SavedModels({ list, reload }: ListProps) {
  // The empty id is that of a new model.
  const [picked, pick] = useDraft<string>(["edited model"], () => false);
  const confirm = useConfirm();
  const edited = list.models.find(({ id }) => id === (picked ?? list.companion ?? list.default));
  const apply = (change: Promise<unknown>) => orToast(change).then(reload);

  async function remove(model: ModelView) {
    const title = common("remove", { name: titleOf(model) });
    const question = { title, message: t("removeQuestion"), confirmLabel: t("remove") };
    if (!await confirm({ ...question, tone: "danger" })) return;
    await apply(api.delete(path`/api/models/${model.id}`));
    discardDrafts(["model", model.id]);
    if (picked === model.id) pick(undefined);
  }

  return (
    <>
      {list.models.length > 0 && (
        <ul class="saved-models">
          {list.models.map((model) => (
            <li key={model.id} aria-current={model === edited}>
              <div>
                <b class="one-line">{titleOf(model)}</b>
                <span class="note one-line">{model.model} · {URL.parse(model.url)?.host}</span>
              </div>
              <Inline gap={4}>
                {model.id === list.default
                  ? <StatusBadge tone="info" label={t("default")} />
                  : !list.is_default_locked && (
                    <RowButton
                      label={t("makeDefault")}
                      onClick={() => apply(api.put("/api/models/default", { id: model.id }))}
                    />
                  )}
                <RowButton label={t("edit")} onClick={() => pick(model.id)} />
                {!Object.keys(model.locked).length && (
                  <RowButton
                    label={t("remove")}
                    onClick={() => remove(model)}
                  />
                )}
              </Inline>
            </li>
          ))}
        </ul>
      )}
      {edited && (
        <Inline>
          <Button tone="default" size="sm" onClick={() => pick("")}>{t("addModel")}</Button>
        </Inline>
      )}
      <ModelForm key={edited?.id} saved={edited} onSaved={(id) => reload().then(() => pick(id))} />
    </>
  );
}

function RowButton({ label, onClick }: { label: string; onClick: () => unknown }) {
  return <Button tone="default" look="ghost" size="sm" onClick={onClick}>{label}</Button>;
}

function CharacterForm({ saved, list, reload }: ListProps & { saved: ChatSettings }) {
  const form = useSettingsForm({
    key: ["character"],
    saved: { ...saved, choice: list.companion ?? "" },
    faultsOf: ({ character, user, unprompted_per_hour }) => ({
      character: !character.trim() && word("required"),
      user: !user.trim() && word("required"),
      unprompted_per_hour: outside(unprompted_per_hour, 0, 3600),
    }),
    async store({ choice, ...changes }) {
      if (choice !== undefined) await api.put("/api/models/companion", { id: choice || null });
      await api.patch(SETTINGS, changes);
      await reload();
    },
  });
  const { control, errorAt, outcome } = form;
  const models = list.models.map((model) => ({ label: titleOf(model), value: model.id }));
  return (
    <Form onSubmit={form.save}>
      <Grid>
        {(["character", "user"] as const).map((name) => (
          <Field key={name} label={t(name)} error={errorAt(name)}>
            <Input maxLength={64} {...control(name)} />
          </Field>
        ))}
        <Field label={t("companionModel")}>
          <Select
            {...control("choice")}
            options={[{ label: t("defaultModel"), value: "" }, ...models]}
          />
        </Field>
        <Field label={t("unprompted_per_hour")} error={errorAt("unprompted_per_hour")}>
          <NumberInput min={0} {...control("unprompted_per_hour")} />
        </Field>
      </Grid>
      <Field label={t("persona")}>
        <Textarea rows={3} {...control("persona")} />
      </Field>
      {!!outcome?.error && <Problem error={outcome.error} />}
      <FormActions>{form.buttons(t("saveCharacter"))}</FormActions>
    </Form>
  );
}
