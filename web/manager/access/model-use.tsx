/** A plugin's model for each usage, its daily budget, and what it has spent. */

import { Card, Field, Progress, Select } from "../../kit/index.ts";
import type { PluginModelsView, PluginOverview, UsageView } from "../../replies.ts";
import { api, orToast, path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { usePolled } from "../core/resource.ts";
import { NumberSetting } from "../forms/number-setting.tsx";
import { Loaded } from "../ui/view.tsx";
import { t } from "./model-words.ts";
import { Days, formatCount, OverBudget } from "./spending.tsx";

interface PartProps {
  view: PluginModelsView;
  /** Resolves to whether the host took it. */
  save: (change: object) => Promise<boolean>;
}

export function ModelUse({ plugin }: { plugin: PluginOverview }) {
  const url = path`/api/plugins/${plugin.id}/models?locale=${locale.value}`;
  const models = usePolled<PluginModelsView>(url, plugin.revision);
  if (!plugin.rights.includes("model") && !models.data?.usages.length) return null;

  async function save(change: object) {
    const saved = await orToast(api.patch(url, change));
    await models.reload();
    return Boolean(saved);
  }

  return (
    <Card
      title={t("title")}
      actions={models.data && <OverBudget spending={models.data.spending} />}
    >
      <Loaded from={models}>
        {(view) => (
          <>
            <Today view={view} />
            {view.usages.map((usage) => <Usage key={usage.id} {...{ usage, view, save }} />)}
            <NumberSetting
              draftKey={["plugin", plugin.id, "budget"]}
              label={t("budget")}
              help={t("budgetHelp", { tokens: formatCount(view.default_daily_tokens) })}
              least={0}
              saved={view.spending.daily_tokens}
              save={(tokens) => save({ daily_tokens: tokens })}
            />
            <Days days={view.spending.days} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Today({ view: { spending } }: Pick<PartProps, "view">) {
  const { tokens_today: used, daily_tokens: budget } = spending;
  const label = t("today", { used: formatCount(used), budget: formatCount(budget) });
  return <Progress label={label} value={budget ? 100 * used / budget : 100} />;
}

function Usage({ usage, view, save }: PartProps & { usage: UsageView }) {
  const name = view.models.find(({ id }) => id === view.default_id)?.title;
  const options = [
    { value: "", label: name ? t("byDefault", { name }) : t("noModel") },
    ...view.models.map(({ id, title }) => ({ value: id, label: title })),
  ];
  const lacks = usage.lacks.map((it) => t(it === "image_input" ? "lacksImages" : "lacksTools"));
  return (
    <Field label={usage.label} help={usage.description} error={lacks.join(" ")}>
      <Select
        value={usage.model_id ?? ""}
        options={options}
        onChange={(id) => save({ usages: { [usage.id]: id || null } })}
      />
    </Field>
  );
}
