/** The lines that the log view has to show: those of the stream, or those that the host found. */

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { FoundLines, HostEvents, PluginLogLine } from "../../replies.ts";
import { path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { useResource } from "../core/resource.ts";
import { matcher } from "../ui/filters.tsx";

export const LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR"] as const;
const RANKS: Record<string, number> = { TRACE: 0, DEBUG: 0, WARNING: 2, ERROR: 3, CRITICAL: 3 };
const MAX_LINES = 20_000;
const LINE_CHARACTERS = 200;

/** A line, or the number of lines that came too fast to be sent. */
export type Row =
  & { key: number }
  & ({ line: PluginLogLine } | { line?: undefined; skipped: number });

let nextKey = 0;

/** The last rows that fill `lines`. A long message counts as several, as it costs as much. */
export function latest(rows: Row[], lines: number): Row[] {
  let start = rows.length;
  while (start > 0 && lines > 0) {
    lines -= Math.ceil((rows[--start]!.line?.message.length || 1) / LINE_CHARACTERS);
  }
  return rows.slice(start);
}

function rowsOf({ logs = [], logs_skipped: skipped }: HostEvents): Row[] {
  return [...skipped ? [{ skipped }] : [], ...logs.map((line) => ({ line }))]
    .map((row) => ({ ...row, key: nextKey++ }));
}

/** `pluginId` is "" for every plugin. `rows` is undefined until the host has answered. */
export function useLogRows(pluginId: string, query: string, level: typeof LEVELS[number]) {
  const least = LEVELS.indexOf(level);
  const searchUrl = query || least
    ? path`/api/logs?plugin_id=${pluginId}&q=${query}&level=${level}`
    : undefined;
  const search = useResource<FoundLines>(searchUrl);
  const [streamed, setStreamed] = useState<Row[]>();
  const [clearedUntil, setClearedUntil] = useState(0);
  useLayoutEffect(() => setStreamed(undefined), [pluginId]);
  useLayoutEffect(() => setClearedUntil(0), [searchUrl]);

  const matches = matcher(query);
  const mayMatch = ({ line }: Row) =>
    !line || ((RANKS[line.level] ?? 1) >= least && matches(line.level, line.file, line.message));

  useHostEvents({ logs: pluginId || "*" }, (events) => {
    if (!events.fresh && !events.logs) return;
    const added = rowsOf(events);
    setStreamed((rows = []) => latest(events.fresh ? added : rows.concat(added), MAX_LINES));
    if (searchUrl && (events.fresh || added.some(mayMatch))) search.reload();
  });

  const found = useMemo(
    () =>
      search.data?.lines
        .map((line, key) => ({ line, key }))
        .filter(({ line }) => line.time > clearedUntil),
    [search.data, clearedUntil],
  );

  function clear() {
    if (searchUrl) setClearedUntil(search.data?.lines.at(-1)?.time ?? 0);
    else setStreamed([]);
  }

  const hasEarlier = !clearedUntil && search.data?.has_earlier;
  return { rows: searchUrl ? found : streamed, hasEarlier, error: search.error, clear };
}
