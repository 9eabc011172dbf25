/** This tab's part of the host's event stream, which stream-worker.ts holds for all tabs. */

import { useLayoutEffect, useRef } from "preact/hooks";
import type { HostEvents, PluginOverview } from "../../replies.ts";
import { session } from "../../surface/session.ts";
import { locale } from "./i18n.ts";
import { updateInbox } from "./inbox.ts";
import { Observable } from "./observable.ts";
import { type FromTab, SILENCE_MS, type ToTab } from "./stream-protocol.ts";

const WORKER = "/assets/manager/stream-worker.js";

export const connection = new Observable<"connecting" | "open" | "lost" | "signed-out">(
  "connecting",
);
export const hostInfo = new Observable<HostEvents["fresh"]>(undefined);

/** Undefined until the host has first answered. */
export const plugins = new Observable<ReadonlyMap<string, PluginOverview> | undefined>(undefined);

/** Its id, if it is no longer listed. */
export function pluginName(id: string): string {
  return plugins.value?.get(id)?.name ?? id;
}

/** What a view wants to hear of besides plugins and the inbox. "*" is every plugin's log. */
interface Topics {
  runs?: true;
  reports?: true;
  metrics?: true;
  chat?: true;
  logs?: string;
  bus?: string;
}

const listeners = new Set<{ topics: Topics; onEvents: (events: HostEvents) => void }>();
let port: MessagePort | Worker | undefined;
/** The topics that were last asked for, and the number by which their events come. */
let asked = "";
let serial = 0;
let watchdog: ReturnType<typeof setTimeout> | undefined;
let pending: ReturnType<typeof setTimeout> | undefined;

function receive(events: HostEvents) {
  if (events.fresh || events.plugins || events.removed) {
    const known = new Map(events.fresh ? [] : plugins.value);
    for (const id of events.removed ?? []) known.delete(id);
    for (const plugin of events.plugins ?? []) known.set(plugin.id, plugin);
    plugins.set(known);
  }
  if (events.fresh) hostInfo.set(events.fresh);
  updateInbox(events);
  connection.set("open");
  for (const { onEvents } of [...listeners]) onEvents(events);
}

function onMessage({ data }: MessageEvent<ToTab>) {
  clearTimeout(watchdog);
  watchdog = setTimeout(rejoin, SILENCE_MS);
  if (data.type === "ping") send({ type: "pong" });
  else if (data.type === "dropped") rejoin();
  else if (data.type === "failed") connection.set(data.state);
  else if (data.serial === serial) receive(data.events);
}

function send(message: FromTab) {
  port?.postMessage(message);
}

function leave() {
  clearTimeout(watchdog);
  send({ type: "leave" });
  if (port instanceof Worker) port.terminate();
  else port?.close();
  port = undefined;
  asked = "";
}

/** After this tab was frozen, or the worker's process has died. */
function rejoin() {
  leave();
  connect();
}

function subscribe() {
  if (!port) {
    // A phone's browser may have no shared workers.
    port = globalThis.SharedWorker
      ? new SharedWorker(WORKER, { type: "module" }).port
      : new Worker(WORKER, { type: "module" });
    port.onmessage = onMessage;
    watchdog = setTimeout(rejoin, SILENCE_MS);
  }
  const all: Topics = Object.assign({}, ...[...listeners].map(({ topics }) => topics));
  // Nothing is measured or listed for a tab out of sight, but its chat may have music to play.
  const topics = { ...document.hidden ? { chat: all.chat } : all, locale: locale.value };
  if (JSON.stringify(topics) === asked) return;
  asked = JSON.stringify(topics);
  send({ type: "subscribe", serial: ++serial, topics, session: session() });
}

/** Subscribes, or subscribes anew if other topics are wanted now. */
export function connect(): void {
  clearTimeout(pending);
  pending = setTimeout(subscribe);
}

locale.listen(connect);
document.addEventListener("visibilitychange", connect);
addEventListener("pagehide", leave);
addEventListener("pageshow", connect);

/** Calls `onEvents` with each message while the component is shown. */
export function useHostEvents(topics: Topics, onEvents: (events: HostEvents) => void): void {
  const latest = useRef(onEvents);
  latest.current = onEvents;
  useLayoutEffect(() => {
    const listener = { topics, onEvents: (events: HostEvents) => latest.current(events) };
    listeners.add(listener);
    if (topics.logs || topics.chat) asked = ""; // Only a fresh subscription brings the past.
    connect();
    return () => {
      listeners.delete(listener);
      connect();
    };
  }, [JSON.stringify(topics)]);
}
