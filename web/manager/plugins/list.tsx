import { useEffect, useState } from "preact/hooks";
import { Button, EmptyState, SegmentedControl } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { PluginOverview } from "../../replies.ts";
import { path } from "../core/api.ts";
import { Link, useQueryChoice, useQueryParameter } from "../core/router.tsx";
import { AddressButton } from "../discover/address.tsx";
import { CheckButton, UpdateButton, useOrigins } from "../discover/updates.tsx";
import { errorText } from "../messages/explain.ts";
import { matcher, SearchBox } from "../ui/filters.tsx";
import { Icon, IconButton } from "../ui/icon.tsx";
import { memo } from "../ui/memo.tsx";
import { View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { PluginMenu } from "./actions.tsx";
import { command, commandsFor, isUp } from "./control.ts";
import { choosePackage } from "./installer.tsx";
import { Avatar, NodeTag, PluginBadge, usePlugins } from "./identity.tsx";
import { RunSwitches } from "./switches.tsx";
import { t } from "./words.ts";

const say = words({
  summary: [
    "{running} of {count} running",
    "{count} 件中 {running} 件が稼働中",
    "共 {count} 个，{running} 个运行中",
  ],
  search: ["Search plugins", "プラグインを検索", "搜索插件"],
  install: ["Install", "インストール", "安装"],
  all: ["All", "すべて", "全部"],
  running: ["Running", "稼働中", "运行中"],
  stopped: ["Stopped", "停止中", "已停止"],
  problems: ["Problems", "問題あり", "有问题"],
  oneEntry: ["1 entry", "エントリー 1 件", "1 个入口"],
  entries: ["{count} entries", "エントリー {count} 件", "{count} 个入口"],
  none: ["No plugins yet", "プラグインはまだありません", "还没有插件"],
  advice: [
    "Find one under Discover, drop a .neko-plugin or .zip file on this page, or try nekohost serve --examples.",
    "「見つける」で探すか、.neko-plugin か .zip をこのページにドロップするか、nekohost serve --examples をお試しください。",
    "在“发现”中查找，将 .neko-plugin 或 .zip 文件拖到此页面，或试试 nekohost serve --examples。",
  ],
});

const CARDS_PER_FRAME = 50;

function problemOf({ problem, failed_upgrade }: PluginOverview): string | null {
  if (problem) return errorText(problem);
  return failed_upgrade && `${t("rolledBack")}: ${errorText(failed_upgrade)}`;
}

/** While a plugin starts, its `problem` is only news of the progress. */
function isTroubled(plugin: PluginOverview): boolean {
  return plugin.status !== "starting" && !!problemOf(plugin);
}

const FILTERS = {
  all: () => true,
  running: isUp,
  stopped: (plugin: PluginOverview) => !isUp(plugin),
  problems: isTroubled,
};
const FILTER_NAMES = Object.keys(FILTERS) as (keyof typeof FILTERS)[];

/** More of the plugins after each paint, so that hundreds of cards do not freeze the page. */
function useGradually(plugins: PluginOverview[]): PluginOverview[] {
  const [count, setCount] = useState(CARDS_PER_FRAME);
  useEffect(() => {
    if (count < plugins.length) setCount(count + CARDS_PER_FRAME);
  });
  return plugins.slice(0, count);
}

export function PluginsView() {
  const plugins = usePlugins();
  const [query, setQuery] = useQueryParameter("q");
  const [filter, setFilter] = useQueryChoice("show", FILTER_NAMES);
  const matches = matcher(query);
  const shown = plugins
    .filter(FILTERS[filter])
    .filter((it) => matches(it.id, it.name, it.description, it.node ?? "", ...it.keywords));
  const drawn = useGradually(plugins);
  const counts = { running: plugins.filter(isUp).length, count: plugins.length };
  const origins = useOrigins();
  const actions = (
    <>
      {[...origins.values()].some(({ origin }) => origin && origin.kind !== "file") && (
        <CheckButton />
      )}
      <AddressButton />
      <Button look="solid" onClick={choosePackage}>
        <Icon name="upload" />
        {say("install")}
      </Button>
    </>
  );
  return (
    <View title={common("plugins")} subtitle={say("summary", counts)} actions={actions}>
      <div class="filters">
        <SearchBox label={say("search")} value={query} onChange={setQuery} />
        <SegmentedControl
          aria-label={common("status")}
          value={filter}
          options={FILTER_NAMES.map((value) => ({ value, label: say(value) }))}
          onChange={setFilter}
        />
      </div>
      {!plugins.length
        ? <EmptyState title={say("none")} description={say("advice")} />
        : !shown.length && <EmptyState title={common("noMatch")} />}
      <div class="plugin-grid">
        {drawn.map((plugin) => (
          <div key={plugin.id} hidden={!shown.includes(plugin)}>
            <PluginCard plugin={plugin} update={origins.get(plugin.id)?.update} />
          </div>
        ))}
      </div>
    </View>
  );
}

const PluginCard = memo(
  ({ plugin, update }: { plugin: PluginOverview; update?: string | null }) => {
    const { id, name, version, entry_count: count } = plugin;
    const problem = problemOf(plugin);
    const [main] = commandsFor(plugin);
    const facts = [version, count > 0 && say(count === 1 ? "oneEntry" : "entries", { count })];
    return (
      <article class="neko-card plugin-card" aria-label={name}>
        <header>
          <Avatar plugin={plugin} />
          <div class="min-w-0">
            <h2 class="neko-card-title one-line">
              <Link href={path`/plugins/${id}`}>{name}</Link>
            </h2>
            <div class="note one-line">
              {facts.filter(Boolean).join(" · ")} <NodeTag plugin={plugin} />
            </div>
          </div>
          <PluginBadge plugin={plugin} />
        </header>
        <p class={isTroubled(plugin) ? "text-danger" : "text-muted"}>
          {problem ?? plugin.description}
        </p>
        {update && (
          <UpdateButton id={id} name={name} to={update} size="sm" className="update-mark" />
        )}
        <footer>
          <RunSwitches plugin={plugin} />
          <div class="flex">
            <IconButton
              icon={main === "stop" ? "stop" : "play"}
              label={t("actOn", { action: t(main ?? "start"), name })}
              disabled={!main}
              onClick={() => command(id, main!)}
            />
            <PluginMenu plugin={plugin} />
          </div>
        </footer>
      </article>
    );
  },
);
