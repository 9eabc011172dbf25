const MAX_LINES = 20_000;
const LINE_CHARACTERS = 200;

import type { HostEvents, PluginLogLine } from "../../replies.ts";

/** A line, or the number of lines that came too fast to be sent. */
export type Row =
  & { key: number }
  & ({ line: PluginLogLine } | { line?: undefined; skipped: number });

/** The last rows that fill `lines`. A long message counts as several, as it costs as much. */
export function latest(rows: Row[], lines: number): Row[] {
  let start = rows.length;
  while (start > 0 && lines > 0) {
    lines -= Math.ceil((rows[--start]!.line?.message.length || 1) / LINE_CHARACTERS);
  }
  return rows.slice(start);
}

/**
 * The latest lines, and the latest that pass a filter.
 *
 * Those are kept apart, so that a flood of other lines neither slows nor evicts them.
 */
export class LogBuffer {
  #all: Row[] = [];
  #nextKey = 0;
  #passes: (line: PluginLogLine) => boolean = () => true;
  /** Replaced on every change, never altered. */
  passing: Row[] = [];

  add({ fresh, logs = [], logs_skipped: skipped }: HostEvents): void {
    if (fresh) this.clear();
    const rows = [...skipped ? [{ skipped }] : [], ...logs.map((line) => ({ line }))]
      .map((row) => ({ ...row, key: this.#nextKey++ }));
    this.#all = latest(this.#all.concat(rows), MAX_LINES);
    this.passing = latest(this.passing.concat(this.#sift(rows)), MAX_LINES);
  }

  filter(passes: (line: PluginLogLine) => boolean): void {
    this.#passes = passes;
    this.passing = this.#sift(this.#all);
  }

  clear(): void {
    this.#all = [];
    this.passing = [];
  }

  #sift(rows: Row[]): Row[] {
    return rows.filter(({ line }) => !line || this.#passes(line));
  }
}
