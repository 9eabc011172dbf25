/** The page's one connection to the host's event stream. */

import { useLayoutEffect, useRef } from "preact/hooks";
import type { HostEvents, PluginOverview } from "../../replies.ts";
import { api } from "./api.ts";
import { locale } from "./i18n.ts";
import { Observable } from "./observable.ts";

const RETRY_MS = 1000;

export const connection = new Observable<"connecting" | "open" | "lost" | "signed-out">(
  "connecting",
);
export const hostInfo = new Observable<HostEvents["fresh"]>(undefined);

/** Undefined until the host has first answered. */
export const plugins = new Observable<ReadonlyMap<string, PluginOverview> | undefined>(undefined);

/** What a view wants to hear of besides plugins and notices. "*" is every plugin's log. */
interface Topics {
  runs?: true;
  reports?: true;
  metrics?: true;
  logs?: string;
  bus?: string;
}

const listeners = new Set<{ topics: Topics; hear: (events: HostEvents) => void }>();
let source: EventSource | undefined;
let openQuery = "";
let heardUntil = 0;
let pending: ReturnType<typeof setTimeout> | undefined;

function receive(events: HostEvents) {
  heardUntil = events.time;
  if (events.fresh || events.plugins || events.removed) {
    const known = new Map(events.fresh ? [] : plugins.value);
    for (const id of events.removed ?? []) known.delete(id);
    for (const plugin of events.plugins ?? []) known.set(plugin.id, plugin);
    plugins.set(known);
  }
  if (events.fresh) hostInfo.set(events.fresh);
  connection.set("open");
  for (const { hear } of [...listeners]) hear(events);
}

async function recover() {
  source?.close();
  source = undefined;
  // EventSource does not tell why it failed.
  const status = await api.get("/server/info").then(() => 200, (error) => error.status);
  if (source) return;
  connection.set(status === 401 ? "signed-out" : "lost");
  if (status !== 401) connect(RETRY_MS);
}

function open() {
  const topics = Object.assign({}, ...[...listeners].map(({ topics }) => topics));
  const query = String(new URLSearchParams({ ...topics, locale: locale.value }));
  // A browser allows six connections to a host, so a tab out of sight gives its own back.
  const wanted = !document.hidden || !plugins.value;
  if (wanted && source && query === openQuery) return;
  source?.close();
  source = undefined;
  if (!wanted) return;
  openQuery = query;
  source = new EventSource(`/api/events?${query}${heardUntil ? `&since=${heardUntil}` : ""}`);
  source.onmessage = ({ data }) => receive(JSON.parse(data));
  source.onerror = recover;
}

/** Opens the stream, or opens it anew if other topics are wanted now. */
export function connect(delayMs = 0): void {
  clearTimeout(pending);
  pending = setTimeout(open, delayMs);
}

locale.listen(() => connect());
document.addEventListener("visibilitychange", () => connect());

/** Calls `hear` with each message while the component is shown. */
export function useHostEvents(topics: Topics, hear: (events: HostEvents) => void): void {
  const latest = useRef(hear);
  latest.current = hear;
  useLayoutEffect(() => {
    const listener = { topics, hear: (events: HostEvents) => latest.current(events) };
    listeners.add(listener);
    if (topics.logs) openQuery = ""; // Only a fresh connection brings the earlier lines.
    connect();
    return () => {
      listeners.delete(listener);
      connect();
    };
  }, [JSON.stringify(topics)]);
}
