/** Every view and its address. The host lists the same paths in server/manager/shell.py. */

import type { ComponentType } from "preact";
import { EmptyState, ErrorBoundary, InlineError, useAsync } from "../../kit/index.ts";
import { AccessView } from "../activity/access.tsx";
import { BusView } from "../activity/bus.tsx";
import { LogsView } from "../activity/logs.tsx";
import { PerformanceView } from "../activity/performance.tsx";
import { words } from "../core/i18n.ts";
import { Link, useTitle } from "../core/router.tsx";
import { PluginView } from "../plugins/detail.tsx";
import { PluginsView } from "../plugins/list.tsx";
import { RunsView, RunView } from "../runs/history.tsx";
import type { IconName } from "../ui/icon.tsx";
import { Loading, View } from "../ui/view.tsx";
import { SettingsView } from "./settings.tsx";
import { common } from "./words.ts";

const t = words({
  missing: ["There is no such page", "ページが見つかりません", "页面不存在"],
});

export const SECTIONS = [
  { id: "plugins", href: "/", icon: "grid" },
  { id: "chat", href: "/chat", icon: "chat" },
  { id: "history", href: "/history", icon: "clock" },
  { id: "logs", href: "/logs", icon: "lines" },
  { id: "bus", href: "/bus", icon: "bus" },
  { id: "performance", href: "/performance", icon: "chart" },
  { id: "access", href: "/access", icon: "shield" },
  { id: "docs", href: "/docs", icon: "book" },
  { id: "settings", href: "/settings", icon: "sliders" },
] as const satisfies { id: string; href: string; icon: IconName }[];

/** A component whose code is fetched when it is first shown. */
function lazy(load: () => Promise<ComponentType>): ComponentType {
  return function Lazy() {
    const { data: Loaded, error } = useAsync(load);
    if (error) return <InlineError error={error} />;
    return Loaded ? <Loaded /> : <Loading />;
  };
}

const ChatView = lazy(async () => (await import("../chat/index.tsx")).ChatView);
const ModelSettings = lazy(async () => (await import("../chat/index.tsx")).ModelSettings);
const DocsView = lazy(async () => (await import("../docs/docs.tsx")).DocsView);

function Chat() {
  useTitle(common("chat"));
  return <ChatView />;
}

function viewAt([section, id, ...rest]: string[]) {
  switch (section) {
    case undefined:
      return <PluginsView />;
    case "plugins":
      return <PluginView id={id!} tab={rest[0]} item={rest.slice(1).join("/")} />;
    case "history":
      return id ? <RunView id={id} /> : <RunsView />;
    case "chat":
      return <Chat />;
    case "logs":
      return <LogsView />;
    case "bus":
      return <BusView />;
    case "performance":
      return <PerformanceView />;
    case "access":
      return <AccessView />;
    case "docs":
      return <DocsView />;
    case "settings":
      return (
        <SettingsView>
          <ModelSettings />
        </SettingsView>
      );
  }
  return (
    <View title={t("missing")}>
      <EmptyState title={<Link href="/">{common("allPlugins")}</Link>} />
    </View>
  );
}

export function Route({ segments }: { segments: string[] }) {
  return <ErrorBoundary key={segments.slice(0, 2).join("/")}>{viewAt(segments)}</ErrorBoundary>;
}
