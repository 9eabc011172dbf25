/** The saved models, and the character who speaks through one of them. */

import { askToConfirm } from "../../kit/confirm.tsx";
import { Button, Card, Inline, StatusBadge } from "../../kit/index.ts";
import type { ChatSettings, ModelList, ModelView } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { discardDrafts, useDraft } from "../core/drafts.ts";
import { hostInfo } from "../core/events.ts";
import { useObservable } from "../core/observable.ts";
import { useResource } from "../core/resource.ts";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { CharacterForm, CHAT_SETTINGS } from "./character-form.tsx";
import { ModelForm, titleOf } from "./model-form.tsx";
import { t } from "./words.ts";

interface ListProps {
  list: ModelList;
  reload: () => Promise<void>;
}

export function ModelSettings() {
  const revision = useObservable(hostInfo);
  const models = useResource<ModelList>("/api/models", revision);
  const settings = useResource<ChatSettings>(CHAT_SETTINGS, revision);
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
  const edited = list.models.find(({ id }) => id === (picked ?? list.companion ?? list.default));
  const apply = (change: Promise<unknown>) => orToast(change).then(reload);

  async function remove(model: ModelView) {
    const title = common("removeNamed", { name: titleOf(model) });
    const question = { title, message: t("removeQuestion"), confirmLabel: common("remove") };
    if (!await askToConfirm({ ...question, tone: "danger" })) return;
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
                <RowButton label={common("edit")} onClick={() => pick(model.id)} />
                {!Object.keys(model.locked).length && (
                  <RowButton
                    label={common("remove")}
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
