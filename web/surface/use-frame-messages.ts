import { useLayoutEffect, useRef } from "preact/hooks";
import { offerPath } from "../kit/clipboard.ts";
import { messageOf } from "../kit/common.ts";
import { parseExact } from "../kit/schema/json.ts";
import type { SurfaceClient } from "./client.ts";
import { invalidate, invalidateOtherTabs } from "./invalidation.ts";
import { openExternal } from "./links.ts";
import {
  type DownMessage,
  type FrameRequest,
  NOT_RUNNING,
  type Outcome,
  type UpMessage,
} from "./protocol.ts";
import { relay } from "./relay.ts";
import { HostError } from "./request.ts";

/** The surface that a page asks the manager to show. */
export interface SurfaceTarget {
  pluginId: string;
  surfaceId: string;
  kind?: string;
}

export interface FrameOwner {
  client: SurfaceClient;
  running: boolean;
  onOpenSurface: (target: SurfaceTarget) => void;
  onOpenLogs: () => void;
  onError: (problem: { message: string; details?: string }) => void;
}

function perform({ client, running }: FrameOwner, request: FrameRequest, signal: AbortSignal) {
  const { method, payload } = request;
  if (method === "refresh") return client.context(signal);
  if (method !== "call") throw new HostError(`nekohost does not offer ${method}`, "UNSUPPORTED");
  if (!running) throw new HostError(`${client.pluginId} is not running`, NOT_RUNNING, 409);
  const args = typeof payload?.args === "string" ? parseExact(payload.args) : payload?.args;
  return client.call(String(payload?.actionId), args ?? {}, signal)
    .finally(() => invalidateOtherTabs(client.pluginId));
}

async function answer(
  owner: FrameOwner,
  request: FrameRequest,
  signal: AbortSignal,
): Promise<Outcome> {
  try {
    return { ok: true, result: await perform(owner, request, signal) };
  } catch (cause) {
    const error = messageOf(cause);
    const { code, status }: Partial<HostError> = cause instanceof HostError ? cause : {};
    const { kind, id } = owner.client.surface;
    const details = {
      surface: `${kind}:${id}`,
      method: request.method,
      actionId: request.payload?.actionId,
      cause: error,
    };
    return { ok: false, error, code, status, details };
  }
}

/**
 * Answers the frame that the returned ref is put on, as long as its document is from `origin`.
 * A sandboxed frame's origin is `"null"`.
 */
export function useFrameMessages(
  origin: string,
  owner: FrameOwner & {
    /** Whether the plugin may not use the network. */
    offline: boolean;
    onReady?: () => void;
  },
) {
  const frame = useRef<HTMLIFrameElement>(null);
  const latest = useRef(owner);
  latest.current = owner;

  function send(message: DownMessage): void {
    frame.current?.contentWindow?.postMessage(message, origin === "null" ? "*" : origin);
  }

  useLayoutEffect(() => {
    const inFlight = new Map<string, AbortController>();

    async function serve(request: FrameRequest) {
      const { requestId, timeoutMs } = request;
      const controller = new AbortController();
      inFlight.set(requestId, controller);
      const limits = Number(timeoutMs) > 0 ? [AbortSignal.timeout(Number(timeoutMs))] : [];
      const signal = AbortSignal.any([controller.signal, ...limits]);
      const outcome = await answer(latest.current, request, signal);
      inFlight.delete(requestId);
      send({ type: "neko-hosted-surface-response", requestId, ...outcome });
    }

    function receive({ source, origin: from, data }: MessageEvent<UpMessage | null>) {
      if (source !== frame.current?.contentWindow || from !== origin || !data) return;
      const { client: { pluginId, surface }, ...owner } = latest.current;
      switch (data.type) {
        case "neko-hosted-surface-ready":
          return owner.onReady?.();
        case "neko-hosted-surface-request":
          return serve(data);
        case "neko-hosted-surface-cancel":
          return inFlight.get(data.requestId)?.abort();
        case "neko-hosted-surface-open-external":
          return openExternal(data.payload?.url, owner.offline);
        case "neko-hosted-surface-open-path":
          return offerPath(String(data.payload?.path));
        case "neko-hosted-surface-open-logs":
          return owner.onOpenLogs();
        case "neko-hosted-surface-error":
          return owner.onError({ ...data.payload, message: String(data.payload?.message) });
        case "neko-hosted-surface-console":
          return; // The browser's console already shows every frame's output.
        case "neko-plugin-context-invalidated":
          return invalidate(pluginId);
        case "neko-study-open-surface":
          return owner.onOpenSurface({
            pluginId: String(data.payload?.pluginId ?? pluginId),
            surfaceId: String(data.payload?.surfaceId),
            kind: data.payload?.kind && String(data.payload.kind),
          });
        default:
          return relay({ pluginId, surfaceId: surface.id }, data);
      }
    }

    addEventListener("message", receive);
    return () => removeEventListener("message", receive);
  }, [origin]);

  return { frame, send };
}
