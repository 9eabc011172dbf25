import { useState } from "preact/hooks";
import { Alert, EmptyState, ErrorBoundary } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { EntryView, PluginOverview } from "../../replies.ts";
import { localized } from "../core/i18n.ts";
import { Link, useCurrentInSight } from "../core/router.tsx";
import { isUp } from "../plugins/control.ts";
import { matcher, SearchBox } from "../ui/filters.tsx";
import { common } from "../ui/words.ts";
import { EntryForm } from "./entry-form.tsx";
import { entryHref, entryName } from "./naming.ts";

const SEARCH_FROM = 9;
const MAX_LISTED = 200;

const t = words({
  entries: ["Entries", "エントリー", "入口"],
  search: ["Filter entries", "エントリーを絞り込む", "筛选入口"],
  none: ["No entries", "エントリーはありません", "没有入口"],
  unknown: [
    "A plugin's entries are known once it has started.",
    "エントリーはプラグインを起動すると表示されます。",
    "插件启动后才能得知其入口。",
  ],
  gone: [
    "This plugin has no entry “{id}” at the moment.",
    "現在このプラグインにエントリー「{id}」はありません。",
    "此插件当前没有入口“{id}”。",
  ],
  more: [
    "{count} more. Filter to find them.",
    "ほか {count} 件。絞り込んでください。",
    "还有 {count} 项，请筛选。",
  ],
  tool: ["tool", "ツール", "工具"],
  dynamic: ["dynamic", "動的", "动态"],
});

export function EntriesTab(
  { plugin, entries, entryId }: { plugin: PluginOverview; entries: EntryView[]; entryId: string },
) {
  const [query, setQuery] = useState("");
  const list = useCurrentInSight<HTMLDivElement>(entryId);
  if (!entries.length) {
    return <EmptyState title={t("none")} description={!isUp(plugin) && t("unknown")} />;
  }
  const chosen = entryId ? entries.find(({ id }) => id === entryId) : entries[0];
  const matches = matcher(query);
  const found = entries.filter((it) => matches(it.id, entryName(it), localized(it.description)));
  return (
    <div class="entries">
      <nav class="neko-stack gap-2" aria-label={t("entries")}>
        {(entries.length >= SEARCH_FROM || query) && (
          <SearchBox label={t("search")} value={query} onChange={setQuery} />
        )}
        <div class="entry-list" ref={list}>
          {found.slice(0, MAX_LISTED).map((entry) => (
            <Link
              key={entry.id}
              class="nav-link"
              href={entryHref(plugin.id, entry.id)}
              aria-current={entry === chosen ? "page" : undefined}
            >
              <span>{entryName(entry)}</span>
              {(entry.tool || entry.dynamic) && (
                <span class="tag">{t(entry.tool ? "tool" : "dynamic")}</span>
              )}
            </Link>
          ))}
          {!found.length && <p class="note">{common("noMatch")}</p>}
          {found.length > MAX_LISTED && (
            <p class="note">{t("more", { count: found.length - MAX_LISTED })}</p>
          )}
        </div>
      </nav>
      {chosen
        ? (
          <ErrorBoundary key={chosen.id}>
            <EntryForm plugin={plugin} entry={chosen} />
          </ErrorBoundary>
        )
        : <Alert tone="warning">{t("gone", { id: entryId })}</Alert>}
    </div>
  );
}
