import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { HostedContext } from "../kit/panel/types.ts";
import type { SurfaceClient } from "./client.ts";
import { useInvalidation } from "./invalidation.ts";

const PAUSE_MS = 200;

/** `loaded`, and then what the host says each time that the plugin's state may have changed. */
export function useCurrentContext(client: SurfaceClient, loaded: HostedContext | undefined) {
  const [, rerender] = useState({});
  const state = useMemo(() => ({ context: loaded, stale: false, reading: false }), [loaded]);
  const missed = useRef(false);
  useLayoutEffect(() => {
    if (missed.current) refresh();
    return () => void (state.stale = false);
  }, [state]);

  // Reads never overlap, so a plugin that is called without pause is not asked as often.
  async function refresh() {
    state.stale = true;
    missed.current = !state.context; // What is being loaded may be out of date already.
    if (state.reading || !state.context) return;
    state.reading = true;
    while (state.stale) {
      state.stale = false;
      state.context = await client.context().catch(() => state.context);
      rerender({});
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
    state.reading = false;
  }
  useInvalidation(client.pluginId, refresh);
  return state.context;
}
