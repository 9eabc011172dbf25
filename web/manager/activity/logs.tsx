import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, EmptyState, Select, useDebounce } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { formatTimestamp } from "../core/format.ts";
import { useQueryChoice, useQueryParameter } from "../core/router.tsx";
import { PluginFilter } from "../plugins/identity.tsx";
import { PauseButton, SearchBox, TYPING_MS } from "../ui/filters.tsx";
import { Problem } from "../ui/output.tsx";
import { memo } from "../ui/memo.tsx";
import { Loading, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { latest, LEVELS, type Row, useLogRows } from "./log-rows.ts";

const PAGE = 100;

const t = words({
  search: ["Filter lines", "ログを絞り込む", "筛选日志"],
  level: ["Level", "レベル", "级别"],
  DEBUG: ["All levels", "すべてのレベル", "全部级别"],
  INFO: ["Info and above", "情報以上", "信息及以上"],
  WARNING: ["Warnings and errors", "警告とエラー", "警告和错误"],
  ERROR: ["Errors", "エラーのみ", "仅错误"],
  clear: ["Clear", "クリア", "清空"],
  earlier: ["Show earlier lines", "前の行を表示", "显示更早的日志"],
  none: ["No log lines", "ログはありません", "暂无日志"],
  hasEarlier: [
    "Earlier lines match too. Narrow the search to see them.",
    "これより前にも一致する行があります。条件を絞ると表示できます。",
    "更早的日志中也有匹配项。缩小搜索范围即可查看。",
  ],
  skipped: [
    "{count} lines came too fast to show. A search finds them.",
    "{count} 行は速すぎて表示できませんでした。検索すると見つかります。",
    "有 {count} 行因过快而未显示，可通过搜索找到。",
  ],
});

export function LogsView() {
  return (
    <View title={common("logs")}>
      <LogConsole />
    </View>
  );
}

/** The log of one plugin or, without `pluginId`, of those that the user picks. */
export function LogConsole({ pluginId }: { pluginId?: string }) {
  const [picked, pick] = useQueryParameter("plugin");
  const [query, setQuery] = useQueryParameter("q");
  const [level, setLevel] = useQueryChoice("level", LEVELS);
  const source = pluginId ?? picked;
  const wanted = useDebounce(query, TYPING_MS).trim();
  const log = useLogRows(source, wanted, level);
  const [held, hold] = useState<Row[]>();
  const [limit, setLimit] = useState(PAGE);
  const box = useRef<HTMLDivElement>(null);
  const fromEnd = useRef(0);
  const rows = held ?? log.rows ?? [];
  const paused = !!held;

  function follow() {
    fromEnd.current = 0;
    hold(undefined);
    setLimit(PAGE);
  }
  useLayoutEffect(follow, [source, wanted, level]);

  useLayoutEffect(() => {
    const element = box.current!;
    element.scrollTop = element.scrollHeight - element.clientHeight - fromEnd.current;
  }, [rows, limit, paused]);

  // Scrolling up holds the lines still, and scrolling to the end lets them go on.
  function noteScroll() {
    const { scrollHeight, clientHeight, scrollTop } = box.current!;
    const wasAway = fromEnd.current > 0;
    const distance = scrollHeight - clientHeight - scrollTop;
    fromEnd.current = distance > 4 ? distance : 0;
    if (fromEnd.current) hold(rows);
    else if (wasAway) follow();
  }

  function clear() {
    log.clear();
    follow();
  }

  const shown = latest(rows, limit);
  return (
    <>
      <div class="filters">
        <SearchBox label={t("search")} value={query} onChange={setQuery} />
        {!pluginId && <PluginFilter value={picked} onChange={pick} />}
        <Select
          aria-label={t("level")}
          value={level}
          options={LEVELS.map((value) => ({ value, label: t(value) }))}
          onChange={setLevel}
        />
        <PauseButton paused={paused} onClick={paused ? follow : () => hold(rows)} />
        <Button tone="default" onClick={clear}>{t("clear")}</Button>
      </div>
      {log.error && <Problem error={log.error} />}
      <div
        ref={box}
        class="neko-card log"
        role="log"
        aria-live="off"
        aria-label={common("logs")}
        tabIndex={0}
        onScroll={noteScroll}
      >
        {rows.length > shown.length && (
          <Button
            tone="default"
            size="sm"
            onClick={() => setLimit(limit + 5 * PAGE)}
          >
            {t("earlier")}
          </Button>
        )}
        {rows.length === shown.length && log.hasEarlier && (
          <div class="log-gap">{t("hasEarlier")}</div>
        )}
        {!rows.length && !log.error && (log.rows ? <EmptyState title={t("none")} /> : <Loading />)}
        {shown.map((row) => <LogRow key={row.key} row={row} named={!source} />)}
      </div>
    </>
  );
}

const LogRow = memo(({ row, named }: { row: Row; named: boolean }) => {
  if (!row.line) return <div class="log-gap">{t("skipped", { count: row.skipped })}</div>;
  const { time, level, plugin_id, file, line, message } = row.line;
  return (
    <div class="log-line" data-level={level}>
      <time>{formatTimestamp(time)}</time>
      <b title={line ? `${file}:${line}` : file}>{level}</b>
      {named && <i class="one-line">{plugin_id}</i>}
      <span>{message}</span>
    </div>
  );
});
