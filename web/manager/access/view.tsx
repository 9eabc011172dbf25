/** Every plugin's rights at a glance, under the requests that wait for an answer. */

import { DataTable } from "../../kit/index.ts";
import type { PluginOverview } from "../../replies.ts";
import { path } from "../core/api.ts";
import { Link } from "../core/router.tsx";
import { PluginLink, usePlugins } from "../plugins/identity.tsx";
import { View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { Refusals } from "./refusals.tsx";
import { ConfinementBadge } from "./right-label.tsx";
import { parseRight } from "./rights.ts";
import { SpendingOfAll } from "./spending.tsx";
import { LastRead } from "./store-switches.tsx";
import { NamedTokens } from "./tokens.tsx";
import { nameOf, t } from "./words.ts";

export function AccessView() {
  const plugins = usePlugins();
  const columns = [
    {
      key: "plugin",
      label: common("plugin"),
      render: ({ id, confinement }: PluginOverview) => (
        <div class="neko-inline">
          <PluginLink id={id} tab="access" />
          <ConfinementBadge level={confinement} />
        </div>
      ),
    },
    { key: "rights", label: t("may"), render: (plugin: PluginOverview) => <Rights {...plugin} /> },
    {
      key: "change",
      label: common("access"),
      render: ({ id, name }: PluginOverview) => (
        <Link href={path`/plugins/${id}/access`} aria-label={t("changeFor", { name })}>
          {t("change")}
        </Link>
      ),
    },
  ];
  return (
    <View title={common("access")} subtitle={t("about")}>
      {plugins.map((each) => each.asks_for_rights && <Refusals key={each.id} plugin={each} />)}
      <DataTable
        className="access-table rights-table"
        data={plugins}
        columns={columns}
        rowKey="id"
      />
      <SpendingOfAll />
      <NamedTokens />
    </View>
  );
}

function Rights({ rights, stores_read }: PluginOverview) {
  if (!rights.length) return <span class="note">{t("nothing")}</span>;
  return (
    <div class="neko-inline">
      {rights.map((right) => <span key={right} class="tag">{nameOf(parseRight(right))}</span>)}
      <LastRead time={Math.max(0, ...Object.values(stores_read))} />
    </div>
  );
}
