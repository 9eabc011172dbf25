/** The frame's end of the protocol. */

import type { DownMessage, UpMessage } from "./protocol.ts";

// A sandbox takes the document's origin away, but `location` still names the host's.
const HOST_ORIGIN = location.origin;

export function tellHost(message: UpMessage): void {
  parent.postMessage(message, HOST_ORIGIN);
}

/** Returns a function that stops listening. */
export function onHostMessage(handle: (message: DownMessage) => void): () => void {
  function receive({ source, origin, data }: MessageEvent<DownMessage>) {
    if (source === parent && origin === HOST_ORIGIN) handle(data);
  }
  addEventListener("message", receive);
  return () => removeEventListener("message", receive);
}
