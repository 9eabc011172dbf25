import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { api } from "./api.ts";
import { connection } from "./events.ts";

const POLL_MS = 2000;

export interface Resource<Data> {
  data?: Data;
  error?: Error;
  /** Resolves once the data is at least as new as this call. */
  reload: () => Promise<void>;
}

/**
 * The JSON at `url`, read again when `revision` changes, when `reload` is called, and when the host
 * is back after an outage. Without a `url`, nothing is read.
 *
 * Reads never overlap, so a stream of changes neither floods the host nor starves the view.
 */
export function useResource<Data>(url: string | undefined, revision?: unknown): Resource<Data> {
  const [, rerender] = useState({});
  const resource = useMemo(() => {
    let reading: Promise<void> | undefined;
    let stale = false;
    function reload() {
      if (!url) return Promise.resolve();
      stale = true;
      return reading ??= read(url);
    }
    async function read(url: string) {
      while (stale) {
        stale = false;
        await api.get<Data>(url).then(
          (data) => Object.assign(state, { data, error: undefined }),
          (error) => state.error = error,
        );
        rerender({});
      }
      reading = undefined;
    }
    const state: Resource<Data> = { reload };
    return state;
  }, [url]);
  useLayoutEffect(() => void resource.reload(), [resource, revision]);
  useLayoutEffect(
    () => connection.listen((state) => state === "open" && resource.reload()),
    [resource],
  );
  return resource;
}

/** For what changes too often to be announced. It is read again while the tab is in sight. */
export function usePolled<Data>(url: string, revision?: unknown): Resource<Data> {
  const resource = useResource<Data>(url, revision);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || resource.reload(), POLL_MS);
    return () => clearInterval(timer);
  }, [resource]);
  return resource;
}
