import { onHostMessage, tellHost } from "../../surface/host-link.ts";
import { type FrameRequest, NOT_RUNNING } from "../../surface/protocol.ts";
import type { Loose } from "../common.ts";
import { panel, showContext } from "./surface-data.ts";
import type { CallOptions, HostedApi } from "./types.ts";

const RETRY_DELAYS_MS = [100, 200, 400, 800, 1600];
const REFRESH_MS = 30_000;
const USER_EVENTS = ["click", "submit", "keydown", "change", "input", "drop", "paste"];

let requestCount = 0;

function request(
  method: string,
  payload: FrameRequest["payload"],
  { timeoutMs, signal }: CallOptions = {},
): Promise<Loose> {
  const requestId = `panel-${++requestCount}`;
  const { promise, resolve, reject } = Promise.withResolvers();

  function abandon(reason: Error) {
    tellHost({ type: "neko-hosted-surface-cancel", requestId });
    reject(reason);
  }
  const abort = () => abandon(new DOMException("The call was aborted", "AbortError"));
  const timer = timeoutMs === undefined ? undefined : setTimeout(
    () => abandon(new Error(`${payload?.actionId ?? method} timed out after ${timeoutMs} ms`)),
    timeoutMs,
  );
  const stopListening = onHostMessage((reply) => {
    if (reply.type !== "neko-hosted-surface-response" || reply.requestId !== requestId) return;
    if (reply.ok) return resolve(reply.result);
    const { error, code, status, details } = reply;
    reject(Object.assign(new Error(error), { code, status, details }));
  });

  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  else tellHost({ type: "neko-hosted-surface-request", requestId, method, payload });
  return promise.finally(() => {
    clearTimeout(timer);
    stopListening();
    signal?.removeEventListener("abort", abort);
  });
}

let refreshesStarted = 0;
let latestRefreshShown = 0;

export const api: HostedApi = {
  async call(actionId, args = {}, options = {}) {
    const { event } = window;
    const fromUser = options.userInitiated || event?.isTrusted && USER_EVENTS.includes(event.type);
    // As JSON, which is what the plugin gets: a function or an event cannot cross to the host.
    const payload = { actionId, args: JSON.stringify(args) };
    // A panel's first calls may come while its plugin is still starting.
    for (const delay of fromUser ? [] : RETRY_DELAYS_MS) {
      try {
        return await request("call", payload, options);
      } catch (error) {
        if ((error as Loose).code !== NOT_RUNNING) throw error;
      }
      await new Promise((resume) => setTimeout(resume, delay));
    }
    return request("call", payload, options);
  },

  async refresh() {
    const turn = ++refreshesStarted;
    const context = await request("refresh", undefined, { timeoutMs: REFRESH_MS });
    if (turn < latestRefreshShown) return panel.data;
    latestRefreshShown = turn;
    return showContext(context);
  },
};
