/**
 * Holds the one event stream of a browser, and passes each tab its own part.
 *
 * A browser allows six connections to a host, so a stream for each tab would soon leave none.
 */

import type { Delivery, StreamOpened } from "../replies.ts";
import {
  type Failure,
  type FromTab,
  PING_MS,
  SILENCE_MS,
  type ToTab,
} from "./core/stream-protocol.ts";

const STREAM = "/api/shared/events";
const RETRY_MS = 1000;

type Port = Pick<MessagePort, "onmessage"> & { postMessage(message: ToTab): void };

interface Tab {
  /** Its subscription's name in the stream. New topics get a new one. */
  name: string;
  serial: number;
  topics: object;
  unansweredPings: number;
}

const tabs = new Map<Port, Tab>();
let subscriptions = 0;
/** A worker has no storage to find it in, so each tab brings it. */
let session = "";
const headers = () => ({ Authorization: `Bearer ${session}` });
let source: EventSource | undefined;
let streamId: string | undefined;
let retry: ReturnType<typeof setTimeout> | undefined;
let telling = Promise.resolve();

function open() {
  clearTimeout(retry);
  source = new EventSource(`${STREAM}?nekohost_key=${session}`);
  source.onmessage = ({ data }) => receive(JSON.parse(data));
  source.onerror = recover;
}

function receive(message: StreamOpened | Delivery) {
  if (message.type === "opened") {
    streamId = message.stream_id;
    return tellHost();
  }
  for (const [port, { name, serial }] of tabs) {
    if (name === message.subscription) {
      port.postMessage({ type: "events", serial, events: message.events });
    }
  }
}

async function recover() {
  source?.close();
  source = streamId = undefined;
  // EventSource does not tell why it failed.
  const reply = await fetch("/server/info", { headers: headers() }).catch(() => undefined);
  if (source) return;
  const state: Failure = reply?.status === 401 ? "signed-out" : "lost";
  for (const port of tabs.keys()) port.postMessage({ type: "failed", state });
  clearTimeout(retry);
  if (state === "lost") retry = setTimeout(open, RETRY_MS);
}

/** One request at a time, so that the host ends with the latest. */
function tellHost() {
  telling = telling.then(async () => {
    const id = streamId;
    if (!id) return;
    const wanted = Object.fromEntries([...tabs.values()].map(({ name, topics }) => [name, topics]));
    const request = { method: "PUT", headers: headers(), body: JSON.stringify(wanted) };
    const reply = await fetch(`${STREAM}/${id}`, request).catch(() => undefined);
    if (!reply?.ok && id === streamId) await recover();
  });
}

function drop(port: Port) {
  tabs.delete(port);
  tellHost();
}

function serve(port: Port) {
  port.onmessage = ({ data }: MessageEvent<FromTab>) => {
    if (data.type === "subscribe") {
      const { serial, topics } = data;
      session = data.session;
      tabs.set(port, { name: String(++subscriptions), serial, topics, unansweredPings: 0 });
      if (source) tellHost();
      else open();
    } else if (data.type === "leave") drop(port);
    else if (tabs.has(port)) tabs.get(port)!.unansweredPings = 0;
  };
}

// A tab that has crashed or is frozen says no goodbye, and its messages would pile up.
setInterval(() => {
  for (const [port, tab] of tabs) {
    const isSilent = ++tab.unansweredPings * PING_MS > SILENCE_MS;
    port.postMessage({ type: isSilent ? "dropped" : "ping" });
    if (isSilent) drop(port);
  }
}, PING_MS);

if ("onconnect" in self) self.onconnect = ({ ports }: MessageEvent) => serve(ports[0]!);
else serve(self as unknown as Port);
