import { useState } from "preact/hooks";
import { messageOf } from "../../kit/common.ts";
import {
  Alert,
  Button,
  Field,
  Form,
  FormActions,
  Input,
  Modal,
  SegmentedControl,
  Select,
  showToast,
  useConfirm,
} from "../../kit/index.ts";
import { api, orToast, path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Link, useQueryParameter } from "../core/router.tsx";
import type { Plugin } from "../core/types.ts";
import { isUp } from "../plugins/control.ts";
import { common } from "../shell/words.ts";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/output.tsx";
import { Loaded } from "../ui/view.tsx";
import { discardDrafts, useDraftsOf } from "./drafts.ts";
import { type ConfigForm, FormEditor, TomlEditor } from "./editors.tsx";
import { t } from "./words.ts";

interface Layer {
  profile: string;
  path: string;
  text: string;
  merged: string;
  form: ConfigForm | null;
  profiles: string[];
  active_profile: string;
  warnings: string[];
}

interface Saved {
  problem: { message: string; traceback: string } | null;
}

/** In the address, where no `profile` means the active one. No profile can have this name. */
const BASE = "-";

export function ConfigTab({ plugin }: { plugin: Plugin }) {
  const [named, setNamed] = useQueryParameter("profile");
  const [editor, setEditor] = useQueryParameter("editor", "form");
  const [problem, setProblem] = useState<Saved["problem"]>(null);
  const root = path`/api/plugins/${plugin.id}/config`;
  const asked = named && path`&profile=${named === BASE ? "" : named}`;
  const resource = useResource<Layer>(`${root}?locale=${locale.value}${asked}`, plugin.revision);

  async function finish(saving: Promise<Saved>, isHot = false) {
    const { problem } = await saving;
    await resource.reload();
    setProblem(problem);
    const mayNeedReload = isUp(plugin) && !isHot;
    if (problem) return;
    showToast(mayNeedReload ? t("mayNeedReload") : common("saved"), {
      tone: "success",
      timeout: 5000,
    });
  }

  return (
    <Loaded from={resource}>
      {({ profile, active_profile: active, form, ...layer }) => {
        const query = path`?profile=${profile}`;
        const layerId = { pluginId: plugin.id, profile };
        const showsForm = form && editor === "form";
        return (
          <>
            <div class="filters">
              {form && (
                <SegmentedControl
                  aria-label={t("editor")}
                  value={editor}
                  options={[{ value: "form", label: t("form") }, { value: "toml", label: "TOML" }]}
                  onChange={setEditor}
                />
              )}
              <Profiles
                root={root}
                names={layer.profiles}
                shown={profile}
                active={active}
                onShow={(name) => setNamed(name || BASE)}
                onDeleted={() => discardDrafts(layerId)}
                finish={finish}
              />
            </div>
            <UnsavedConfig
              pluginId={plugin.id}
              shown={{ profile, editor: showsForm ? "form" : "toml" }}
            />
            {active && !profile && <Alert>{t("overridden", { name: active })}</Alert>}
            {layer.warnings.map((warning) => <Alert key={warning} tone="warning">{warning}</Alert>)}
            {problem && <Problem title={t("notTaken")} {...problem} />}
            {showsForm
              ? (
                <FormEditor
                  key={profile}
                  layer={layerId}
                  form={form}
                  save={(values, isHot) => finish(api.patch(root + query, { values }), isHot)}
                />
              )
              : (
                <TomlEditor
                  key={profile}
                  layer={layerId}
                  {...layer}
                  save={(edit) => finish(api.put(`${root}/toml${query}`, edit))}
                />
              )}
          </>
        );
      }}
    </Loaded>
  );
}

/** A link back to each of the plugin's unsaved edits, except the one that is shown. */
export function UnsavedConfig({ pluginId, shown }: {
  pluginId: string;
  shown?: { profile: string; editor: string };
}) {
  const links = useDraftsOf(pluginId)
    .filter(({ profile, editor }) => profile !== shown?.profile || editor !== shown.editor)
    .map(({ profile, editor }) => {
      const href = path`/plugins/${pluginId}/config?profile=${profile || BASE}&editor=${editor}`;
      const label = `${profile || t("base")} (${editor === "form" ? t("form") : "TOML"})`;
      return <Link key={href} href={href}>{label}</Link>;
    });
  if (!links.length) return null;
  return (
    <Alert tone="warning">
      <div class="neko-inline">{t("unsavedElsewhere")}{links}</div>
    </Alert>
  );
}

interface ProfilesProps {
  root: string;
  names: string[];
  shown: string;
  active: string;
  onShow: (name: string) => void;
  onDeleted: () => void;
  finish: (saving: Promise<Saved>) => Promise<void>;
}

function Profiles({ root, names, shown, active, onShow, onDeleted, finish }: ProfilesProps) {
  const [naming, setNaming] = useState<{ name: string; error?: string }>();
  const confirm = useConfirm();

  function create(name: string) {
    api.post(`${root}/profiles`, { name }).then(() => {
      setNaming(undefined);
      onShow(name);
    }, (error) => setNaming({ name, error: messageOf(error) }));
  }

  async function remove() {
    const title = t("deleteQuestion", { name: shown });
    if (!await confirm({ title, tone: "danger", confirmLabel: t("delete") })) return;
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
          <Field label={t("name")} help={t("aboutProfiles")} error={naming?.error}>
            <Input value={naming?.name} onChange={(name) => setNaming({ name })} />
          </Field>
          <FormActions align="end">
            <Button type="submit" look="solid">{t("createAction")}</Button>
          </FormActions>
        </Form>
      </Modal>
    </>
  );
}
