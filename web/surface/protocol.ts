/** The messages between a plugin's frame and the page that embeds it. */

import type { HostedContext } from "../kit/panel/types.ts";
import type { Code, SurfaceSource } from "../replies.ts";

export type Theme = "light" | "dark";

export interface FrameRequest {
  type: "neko-hosted-surface-request";
  requestId: string;
  method: string;
  /** The kit sends `args` as JSON text, which keeps `3.0` and long integers as they are. */
  payload?: { actionId?: string; args?: object | string };
  timeoutMs?: number;
}

interface Failure {
  error: string;
  code?: string;
  status?: number;
  details?: object;
}

export type Outcome = { ok: true; result: unknown } | ({ ok: false } & Failure);

/** Sent by a frame. Plugins' own pages send these too, so no field can be relied on. */
export type UpMessage =
  | FrameRequest
  | { type: "neko-hosted-surface-ready" }
  | { type: "neko-hosted-surface-cancel"; requestId: string }
  | { type: "neko-hosted-surface-open-external"; payload?: { url?: string } }
  | { type: "neko-hosted-surface-open-path"; payload?: { path?: string } }
  | { type: "neko-hosted-surface-open-logs" }
  | { type: "neko-hosted-surface-error"; payload?: { message?: string; details?: string } }
  | { type: "neko-hosted-surface-console" }
  | { type: "neko-plugin-context-invalidated" }
  | {
    type: "neko-study-open-surface";
    payload?: { surfaceId?: string; kind?: string; pluginId?: string };
  };

/** The answer to `ready`: what to show. A guide gets no context. */
export interface LoadMessage {
  type: "neko-hosted-surface-load";
  source: SurfaceSource;
  context?: HostedContext;
  title?: string;
  locale: string;
}

export type DownMessage =
  | LoadMessage
  | ({ type: "neko-hosted-surface-response"; requestId: string } & Outcome)
  | { type: "neko-hosted-surface-context"; context: HostedContext }
  | { type: "neko-hosted-surface-environment"; theme: Theme; running: boolean }
  | { type: "neko-hosted-surface-activated"; payload: { surfaceId: string; revision: number } };

export const NOT_RUNNING: Code = "PLUGIN_NOT_RUNNING";
