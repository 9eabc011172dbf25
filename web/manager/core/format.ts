/** Times and sizes, in the viewer's language. */

import { locale } from "./i18n.ts";

const formats = new Map<string, Intl.DateTimeFormat>();

/** The time of day, with the date unless it is today. */
export function formatTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  const key = `${locale.value} ${dateStyle}`;
  if (!formats.has(key)) {
    const options = { dateStyle, timeStyle: "medium", hourCycle: "h23" } as const;
    formats.set(key, new Intl.DateTimeFormat(locale.value, options));
  }
  return formats.get(key)!.format(date);
}

/** The date and the time to the millisecond, always equally wide, in the viewer's time zone. */
export function formatTimestamp(seconds: number): string {
  const ms = Math.round(seconds * 1000);
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, -1).replace("T", " ");
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60
    ? `${(ms / 1000).toFixed(1)} s`
    : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

export function formatPercent(percent: number): string {
  return `${percent.toFixed(1)}%`;
}
