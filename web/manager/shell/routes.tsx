/** Every view and its address. The host lists the same paths in server/manager/shell.py. */

import { ErrorBoundary } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { AccessView } from "../access/view.tsx";
import { BusView } from "../activity/bus.tsx";
import { LogsView } from "../activity/logs.tsx";
import { PerformanceView } from "../activity/performance.tsx";
import { ChatView } from "../chat/view.tsx";
import { DiscoverView, ListingView } from "../discover/view.tsx";
import { DocsView } from "../docs/docs.tsx";
import { McpServersView } from "../mcp/view.tsx";
import { PluginView } from "../plugins/detail.tsx";
import { PluginsView } from "../plugins/list.tsx";
import { RunsView } from "../runs/history.tsx";
import { RunView } from "../runs/run-view.tsx";
import type { IconName } from "../ui/icon.tsx";
import { NotFound } from "../ui/view.tsx";
import { SettingsView } from "./settings.tsx";

const t = words({
  missing: ["There is no such page", "ページが見つかりません", "页面不存在"],
});

export const SECTIONS = [
  { id: "plugins", href: "/", icon: "grid" },
  { id: "discover", href: "/discover", icon: "compass" },
  { id: "mcp-servers", href: "/mcp-servers", icon: "plug" },
  { id: "chat", href: "/chat", icon: "chat" },
  { id: "history", href: "/history", icon: "clock" },
  { id: "logs", href: "/logs", icon: "lines" },
  { id: "bus", href: "/bus", icon: "bus" },
  { id: "performance", href: "/performance", icon: "chart" },
  { id: "access", href: "/access", icon: "shield" },
  { id: "docs", href: "/docs", icon: "book" },
  { id: "settings", href: "/settings", icon: "sliders" },
] as const satisfies { id: string; href: string; icon: IconName }[];

function viewAt([section = "plugins", id, ...rest]: string[]) {
  switch (section) {
    case "plugins":
      if (!id) return <PluginsView />;
      return <PluginView id={id} tab={rest[0]} item={rest.slice(1).join("/")} />;
    case "discover":
      return id ? <ListingView slug={id} /> : <DiscoverView />;
    case "history":
      return id ? <RunView id={id} /> : <RunsView />;
    case "mcp-servers":
      return <McpServersView />;
    case "chat":
      return <ChatView />;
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
      return <SettingsView />;
  }
  return <NotFound title={t("missing")} />;
}

export function Route({ segments }: { segments: string[] }) {
  return <ErrorBoundary key={segments.slice(0, 2).join("/")}>{viewAt(segments)}</ErrorBoundary>;
}
