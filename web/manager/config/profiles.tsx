import { useState } from "preact/hooks";
import { askToConfirm } from "../../kit/confirm.tsx";
import { Button, Field, Form, FormActions, Input, Modal, Select } from "../../kit/index.ts";
import { useSingleAction } from "../../kit/single-action.ts";
import type { FormOutcome } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { errorText } from "../messages/explain.ts";
import { Icon } from "../ui/icon.tsx";
import { common } from "../ui/words.ts";
import { t } from "./words.ts";

interface ProfilesProps {
  root: string;
  names: string[];
  shown: string;
  active: string;
  onShow: (name: string) => void;
  onDeleted: () => void;
  finish: (saving: Promise<FormOutcome>) => Promise<unknown>;
}

export function Profiles({ root, names, shown, active, onShow, onDeleted, finish }: ProfilesProps) {
  const [naming, setNaming] = useState<{ name: string; error?: string }>();

  const [create] = useSingleAction((name: string) =>
    api.post(`${root}/profiles`, { name }).then(() => {
      setNaming(undefined);
      onShow(name);
    }, (error) => setNaming({ name, error: errorText(error) }))
  );

  async function remove() {
    const title = t("deleteQuestion", { name: shown });
    if (!await askToConfirm({ title, tone: "danger", confirmLabel: t("delete") })) return;
    onShow("");
    orToast(api.delete(root + path`/profiles?name=${shown}`).then(onDeleted));
  }

  const options = ["", ...names].map((value) => {
    const name = value || t("base");
    return { value, label: value === active ? t("active", { name }) : name };
  });
  return (
    <>
      {names.length > 0 && (
        <Select aria-label={t("layer")} value={shown} options={options} onChange={onShow} />
      )}
      {shown !== active && (
        <Button onClick={() => orToast(finish(api.put(`${root}/active-profile`, { name: shown })))}>
          {t("activate")}
        </Button>
      )}
      <Button tone="default" look="ghost" onClick={() => setNaming({ name: "" })}>
        <Icon name="plus" />
        {t("create")}
      </Button>
      {shown && <Button tone="danger" look="ghost" onClick={remove}>{t("delete")}</Button>}
      <Modal open={!!naming} size="sm" title={t("create")} onClose={() => setNaming(undefined)}>
        <Form onSubmit={() => create(naming!.name.trim())}>
          <Field label={common("name")} help={t("aboutProfiles")} error={naming?.error}>
            <Input value={naming?.name} onChange={(name) => setNaming({ name })} />
          </Field>
          <FormActions align="end">
            <Button type="submit" look="solid">{common("create")}</Button>
          </FormActions>
        </Form>
      </Modal>
    </>
  );
}
