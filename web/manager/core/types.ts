/** The shapes of the host's replies. */

import type { Loose } from "../../kit/index.ts";

export type PluginStatus =
  | "stopped"
  | "starting"
  | "running"
  | "unresponsive"
  | "stopping"
  | "load_failed"
  | "start_failed"
  | "crashed"
  | "offline";

export const PRIVATE_STORES = ["conversations", "memory", "frames"] as const;
export type PrivateStore = typeof PRIVATE_STORES[number];

export interface Preferences {
  enabled: boolean;
  auto_start: boolean;
  denied_stores: PrivateStore[];
  memory_limit_mb: number | null;
}

/** A plugin as the event stream keeps it current. */
export interface Plugin extends Preferences {
  id: string;
  name: string;
  description: string;
  version: string;
  keywords: string[];
  status: PluginStatus;
  problem: string | null;
  node: string | null;
  installed: boolean;
  always_starts: boolean;
  entry_count: number;
  stores_read: Partial<Record<PrivateStore, number>>;
  /** Differs after every change, also of its entries, pages or config. */
  revision: number;
}

export interface PluginDetail {
  path: string;
  pid: number | null;
  type: string;
  passive: boolean;
  author?: Record<string, string> | string | null;
  problem: { message: string; traceback: string } | null;
  warnings: string[];
  entries: Entry[];
  list_actions: ListAction[];
}

export interface Entry {
  id: string;
  name: string;
  description: string;
  dynamic: boolean;
  tool: { name: string } | null;
  quick_action: { priority?: number } | null;
  input_schema: Loose;
}

export interface ListAction {
  id: string;
  kind: "builtin" | "ui" | "url" | "route";
  target: string;
  open_in: string;
  label?: unknown;
  confirm_message?: unknown;
  confirm_mode?: string;
  danger?: boolean;
  disabled?: boolean;
  requires_running?: boolean;
}

export interface LogLine {
  plugin_id: string;
  timestamp: string;
  level: string;
  file: string;
  line: number;
  message: string;
}

export interface Notice {
  plugin_id: string;
  time: number;
  text: string;
}

export interface Usage {
  memory_bytes: number;
  cpu_percent: number;
}

interface CallStats {
  count: number;
  failed: number;
  median_ms: number;
  p95_ms: number;
  latest_ms: number[];
}

export interface Sample {
  host: Usage;
  plugins: Record<string, Usage>;
  calls: Record<string, CallStats>;
}

/** One message of the event stream: all that has changed since the one before. */
export interface HostEvents {
  /** The first message of a connection. It has every plugin, and the latest lines of a log. */
  fresh?: { version: string; data_folder: string };
  time: number;
  plugins?: Plugin[];
  removed?: string[];
  notices?: Notice[];
  /** The ids of the runs that changed. */
  runs?: string[];
  /** More runs changed than `runs` lists. */
  runs_skipped?: number;
  logs?: LogLine[];
  logs_skipped?: number;
  /** The ids of the plugins that called `report_status`. */
  reports?: string[];
  bus?: true;
  metrics?: Sample;
}
