import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { api } from "./api.ts";

export interface Resource<Data> {
  data?: Data;
  error?: Error;
  reload: () => void;
}

/**
 * The JSON at `url`, read again when `revision` changes or `reload` is called.
 *
 * Reads never overlap, so a stream of changes neither floods the host nor starves the view.
 */
export function useResource<Data>(url: string, revision?: unknown): Resource<Data> {
  const [, rerender] = useState({});
  const resource = useMemo(() => {
    let reading = false;
    let stale = false;
    async function reload() {
      stale = true;
      if (reading) return;
      reading = true;
      while (stale) {
        stale = false;
        await api.get<Data>(url).then(
          (data) => Object.assign(state, { data, error: undefined }),
          (error) => state.error = error,
        );
        rerender({});
      }
      reading = false;
    }
    const state: Resource<Data> = { reload };
    return state;
  }, [url]);
  useLayoutEffect(() => void resource.reload(), [resource, revision]);
  return resource;
}
