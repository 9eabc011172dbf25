import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button, EmptyState, Select } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import { useHostEvents } from "../core/events.ts";
import { useQueryChoice, useQueryParameter } from "../core/router.tsx";
import { PluginFilter } from "../plugins/identity.tsx";
import { matcher, PauseButton, SearchBox } from "../ui/filters.tsx";
import { steady } from "../ui/steady.tsx";
import { View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";
import { latest, LogBuffer, type Row } from "./log-buffer.ts";

const PAGE = 100;
const LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR"] as const;
const RANKS: Record<string, number> = { TRACE: 0, DEBUG: 0, WARNING: 2, ERROR: 3, CRITICAL: 3 };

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
  skipped: [
    "{count} lines came too fast to show. The log file has them.",
    "{count} 行は速すぎて表示できませんでした。ログファイルには記録されています。",
    "有 {count} 行因过快而未显示，可在日志文件中查看。",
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
  const source = pluginId ?? (picked || "*");
  const buffer = useMemo(() => new LogBuffer(), [source]);
  const [rows, setRows] = useState<Row[]>([]);
  const [paused, setPaused] = useState(false);
  const [limit, setLimit] = useState(PAGE);
  const box = useRef<HTMLDivElement>(null);
  const fromEnd = useRef(0);

  function follow() {
    fromEnd.current = 0;
    setPaused(false);
    setLimit(PAGE);
    setRows(buffer.passing);
  }

  useHostEvents({ logs: source }, (events) => {
    if (!events.fresh && !events.logs) return;
    buffer.add(events);
    if (!paused) setRows(buffer.passing);
  });

  useLayoutEffect(() => {
    const [matches, least] = [matcher(query), LEVELS.indexOf(level)];
    buffer.filter((line) =>
      (RANKS[line.level] ?? 1) >= least && matches(line.message, line.file, line.plugin_id)
    );
    follow();
  }, [buffer, query, level]);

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
    if (fromEnd.current) setPaused(true);
    else if (wasAway) follow();
  }

  function clear() {
    buffer.clear();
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
        <PauseButton paused={paused} onClick={paused ? follow : () => setPaused(true)} />
        <Button tone="default" onClick={clear}>{t("clear")}</Button>
      </div>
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
        {!rows.length && <EmptyState title={t("none")} />}
        {shown.map((row) => <LogRow key={row.key} row={row} named={source === "*"} />)}
      </div>
    </>
  );
}

const LogRow = steady(({ row, named }: { row: Row; named: boolean }) => {
  if (!row.line) return <div class="log-gap">{t("skipped", { count: row.skipped })}</div>;
  const { timestamp, level, plugin_id, file, line, message } = row.line;
  return (
    <div class="log-line" data-level={level}>
      <time title={timestamp}>{timestamp.slice(11)}</time>
      <b title={line ? `${file}:${line}` : file}>{level}</b>
      {named && <i class="one-line">{plugin_id}</i>}
      <span>{message}</span>
    </div>
  );
});
