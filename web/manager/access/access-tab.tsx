import { Card } from "../../kit/index.ts";
import type { PluginOverview } from "../../replies.ts";
import { ModelUse } from "./model-use.tsx";
import { Refusals } from "./refusals.tsx";
import { ConfinementBadge } from "./right-label.tsx";
import { RightSwitches } from "./right-switches.tsx";
import { ToolSettings } from "./tool-settings.tsx";
import { t } from "./words.ts";

export function AccessTab({ plugin }: { plugin: PluginOverview }) {
  const level = plugin.confinement;
  return (
    <>
      <Refusals plugin={plugin} withDenied />
      <div class="panes">
        <Card title={t("may")} actions={<ConfinementBadge level={level} />}>
          <p class="note">{t(`${level}About`)} {t("restarts")}</p>
          <RightSwitches plugin={plugin} />
        </Card>
        <ModelUse plugin={plugin} />
        <ToolSettings plugin={plugin} />
      </div>
    </>
  );
}
