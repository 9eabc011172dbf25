import type { EntryView } from "../../replies.ts";
import { path } from "../core/api.ts";
import { localized } from "../core/i18n.ts";

export function entryName({ id, name, tool }: Pick<EntryView, "id" | "name" | "tool">): string {
  return tool?.name ?? (localized(name) || id);
}

export function entryHref(pluginId: string, entryId: string, runId?: string): string {
  return path`/plugins/${pluginId}/entries/${entryId}` + (runId ? path`?run=${runId}` : "");
}
