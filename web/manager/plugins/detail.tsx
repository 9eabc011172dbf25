/** One plugin: its header, and a tab for each thing there is to do with it. */

import { Button, Progress } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginDetail, PluginOverview, SurfaceList } from "../../replies.ts";
import { AccessTab } from "../access/access-tab.tsx";
import { Refusals } from "../access/refusals.tsx";
import { LogConsole } from "../activity/logs.tsx";
import { PluginCharts } from "../activity/performance.tsx";
import { ConfigTab, UnsavedConfig } from "../config/config.tsx";
import { path } from "../core/api.ts";
import { locale } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Link, useCurrentInSight, useQueryParameter, useTitle } from "../core/router.tsx";
import { UpdateButton, useOrigins } from "../discover/updates.tsx";
import { EntriesTab } from "../entries/entries.tsx";
import { errorText } from "../messages/explain.ts";
import { RunList } from "../runs/history.tsx";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/output.tsx";
import { Loaded, Loading, NotFound } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { PluginMenu, usePluginDetail } from "./actions.tsx";
import { command, commandsFor, usePlugin } from "./control.ts";
import { DetailsTab } from "./details-tab.tsx";
import { Avatar, NodeTag, PluginBadge } from "./identity.tsx";
import { SurfaceTab } from "./surface-tab.tsx";
import { t } from "./words.ts";

const COMMAND_ICONS = { start: "play", stop: "stop", reload: "reload" } as const;

const say = words({
  unknown: ["There is no plugin “{id}”", "プラグイン「{id}」はありません", "没有插件“{id}”"],
});

interface Place {
  tab?: string;
  /** The id of the entry or surface within the tab. */
  item: string;
}

export function PluginView({ id, ...place }: Place & { id: string }) {
  const plugin = usePlugin(id);
  if (!plugin) return <NotFound title={say("unknown", { id })} />;
  return <KnownPlugin plugin={plugin} {...place} />;
}

function KnownPlugin({ plugin, ...place }: Place & { plugin: PluginOverview }) {
  const detail = usePluginDetail(plugin);
  const pages = useResource<SurfaceList>(
    path`/plugin/${plugin.id}/surfaces?locale=${locale.value}`,
    plugin.revision,
  );
  useTitle(plugin.name);
  return (
    <div class="view">
      <Header plugin={plugin} />
      {detail.data?.problem && (
        detail.data.status === "starting"
          ? <Progress label={errorText(detail.data.problem)} />
          : <Problem {...detail.data.problem} />
      )}
      {detail.data?.failed_upgrade && (
        <Problem title={t("rolledBack")} {...detail.data.failed_upgrade} />
      )}
      <Loaded from={detail}>
        {(data) =>
          pages.data || pages.error
            ? <Tabs plugin={plugin} detail={data} pages={pages.data} {...place} />
            : <Loading />}
      </Loaded>
    </div>
  );
}

function Header({ plugin }: { plugin: PluginOverview }) {
  const update = useOrigins().get(plugin.id)?.update;
  return (
    <header class="view-header plugin-header">
      <Avatar plugin={plugin} />
      <div class="view-heading">
        <div class="neko-inline">
          <h1 class="neko-page-title">{plugin.name}</h1>
          <span class="note">{plugin.version}</span>
          <PluginBadge plugin={plugin} />
          <NodeTag plugin={plugin} />
        </div>
        {plugin.description && <p class="neko-page-subtitle">{plugin.description}</p>}
      </div>
      <div class="neko-inline">
        {update && <UpdateButton id={plugin.id} name={plugin.name} to={update} />}
        {commandsFor(plugin).map((name) => (
          <Button
            key={name}
            tone={name === "start" ? "primary" : "default"}
            look={name === "start" ? "solid" : undefined}
            onClick={() => command(plugin.id, name)}
          >
            <Icon name={COMMAND_ICONS[name]} />
            {t(name)}
          </Button>
        ))}
        <PluginMenu plugin={plugin} />
      </div>
    </header>
  );
}

function Tabs(
  props: Place & { plugin: PluginOverview; detail: PluginDetail; pages?: SurfaceList },
) {
  const { plugin, detail, pages } = props;
  // Plugins link to N.E.K.O's addresses, which name both in the query.
  const [namedTab] = useQueryParameter("tab");
  const [namedSurface] = useQueryParameter("surface");
  const item = props.item || namedSurface;

  function surfaceTab(id: "panel" | "guide") {
    const surfaces = pages?.surfaces.filter(({ kind }) => (kind === "panel") === (id === "panel"));
    if (!surfaces?.length) return [];
    const content = <SurfaceTab plugin={plugin} tab={id} surfaces={surfaces} surfaceId={item} />;
    return [{ id, label: t(id), content }];
  }

  const tabs = [
    ...surfaceTab("panel"),
    {
      id: "entries",
      label: t("entries"),
      content: <EntriesTab plugin={plugin} entries={detail.entries} entryId={props.item} />,
    },
    ...surfaceTab("guide"),
    { id: "config", label: t("config"), content: <ConfigTab plugin={plugin} /> },
    { id: "runs", label: common("history"), content: <RunList pluginId={plugin.id} /> },
    { id: "logs", label: common("logs"), content: <LogConsole pluginId={plugin.id} /> },
    { id: "performance", label: common("performance"), content: <PluginCharts id={plugin.id} /> },
    { id: "access", label: common("access"), content: <AccessTab plugin={plugin} /> },
    {
      id: "details",
      label: t("details"),
      content: <DetailsTab plugin={plugin} detail={detail} warnings={pages?.warnings ?? []} />,
    },
  ];
  const current = tabs.find(({ id }) => id === (props.tab ?? namedTab)) ?? tabs[0]!;
  const list = useCurrentInSight<HTMLElement>(current.id);
  return (
    <>
      <nav ref={list} class="neko-tab-list plugin-tabs" aria-label={plugin.name}>
        {tabs.map(({ id, label }) => (
          <Link
            key={id}
            href={path`/plugins/${plugin.id}/${id}`}
            class={id === current.id ? "neko-tab-button is-active" : "neko-tab-button"}
            aria-current={id === current.id ? "page" : undefined}
          >
            {label}
          </Link>
        ))}
      </nav>
      {current.id !== "config" && <UnsavedConfig pluginId={plugin.id} />}
      {current.id !== "access" && plugin.asks_for_rights && <Refusals plugin={plugin} />}
      {current.content}
    </>
  );
}
