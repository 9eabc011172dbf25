/** What a tab and stream-worker.ts say to each other. */

import type { HostEvents } from "../../replies.ts";

export const PING_MS = 3000;
/** After this long without a word, each end takes the other for dead or frozen. */
export const SILENCE_MS = 4 * PING_MS;

export type Failure = "lost" | "signed-out";

export type FromTab =
  | { type: "subscribe"; serial: number; topics: object; session: string }
  | { type: "pong" }
  | { type: "leave" };

export type ToTab =
  | { type: "events"; serial: number; events: HostEvents }
  | { type: "failed"; state: Failure }
  | { type: "ping" }
  | { type: "dropped" };
