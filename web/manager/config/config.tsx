import { useState } from "preact/hooks";
import { Alert, SegmentedControl, showToast } from "../../kit/index.ts";
import type { ConfigLayer, ConfigSaved, FormOutcome, PluginOverview } from "../../replies.ts";
import { api, path } from "../core/api.ts";
import { discardDrafts, useDraftKeys } from "../core/drafts.ts";
import { locale } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Link, useQueryChoice, useQueryParameter } from "../core/router.tsx";
import { isUp } from "../plugins/control.ts";
import { Problem, Warnings } from "../ui/output.tsx";
import { Loaded } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { FormEditor, TomlEditor } from "./editors.tsx";
import { Profiles } from "./profiles.tsx";
import { t } from "./words.ts";

/** In the address, where no `profile` means the active one. No profile can have this name. */
const BASE = "-";

export function ConfigTab({ plugin }: { plugin: PluginOverview }) {
  const [named, setNamed] = useQueryParameter("profile");
  const [editor, setEditor] = useQueryChoice("editor", ["form", "toml"]);
  const [problem, setProblem] = useState<ConfigSaved["problem"]>(null);
  const root = path`/api/plugins/${plugin.id}/config`;
  const asked = named && path`&profile=${named === BASE ? "" : named}`;
  const resource = useResource<ConfigLayer>(
    `${root}?locale=${locale.value}${asked}`,
    plugin.revision,
  );

  async function finish(saving: Promise<FormOutcome>, isHot = false) {
    const outcome = await saving;
    if (outcome.refused) return outcome;
    const { problem } = outcome;
    await resource.reload();
    setProblem(problem);
    const mayNeedReload = isUp(plugin) && !isHot;
    if (!problem) {
      const news = mayNeedReload ? t("mayNeedReload") : common("saved");
      showToast(news, { tone: "success", timeout: 5000 });
    }
    return outcome;
  }

  return (
    <Loaded from={resource}>
      {({ profile, active_profile: active, form, ...layer }) => {
        const query = path`?profile=${profile}`;
        const layerId = ["plugin", plugin.id, "config", profile];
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
            <Warnings of={layer.warnings} phrases={layer.phrases} />
            {problem && <Problem title={t("notTaken")} {...problem} />}
            {showsForm
              ? (
                <FormEditor
                  key={profile}
                  layer={layerId}
                  form={form}
                  save={(values, isHot) =>
                    finish(
                      api.post(`${root}/form${query}` + path`&section=${form.section ?? ""}`, {
                        values,
                      }),
                      isHot,
                    )}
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
  const links = useDraftKeys(["plugin", pluginId, "config"])
    .filter(([profile, editor]) => profile !== shown?.profile || editor !== shown?.editor)
    .map(([profile, editor]) => {
      const href = path`/plugins/${pluginId}/config?profile=${profile || BASE}&editor=${editor!}`;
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
