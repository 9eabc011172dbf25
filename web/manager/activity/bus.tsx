import { useState } from "preact/hooks";
import { EmptyState, SegmentedControl, useDebounce } from "../../kit/index.ts";
import { words } from "../../kit/words.ts";
import type { BusRecord, BusRecords } from "../../replies.ts";
import { path } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";
import { formatTime } from "../core/format.ts";
import { useResource } from "../core/resource.ts";
import { useQueryChoice, useQueryParameter } from "../core/router.tsx";
import { PluginFilter } from "../plugins/identity.tsx";
import { PauseButton, SearchBox, TYPING_MS } from "../ui/filters.tsx";
import { JsonText } from "../ui/output.tsx";
import { Loaded, View } from "../ui/view.tsx";
import { common } from "../ui/words.ts";

const STORES = ["messages", "events", "lifecycle", "conversations", "memory", "frames"] as const;

const t = words({
  store: ["Store", "ストア", "存储"],
  search: ["Filter records", "レコードを絞り込む", "筛选记录"],
  none: ["No records", "レコードはありません", "暂无记录"],
  messages: [
    "What plugins have pushed.",
    "プラグインがプッシュしたメッセージです。",
    "插件推送的消息。",
  ],
  events: ["Each call of an entry.", "エントリーの呼び出しです。", "每一次入口调用。"],
  lifecycle: [
    "Plugins and the host starting and stopping.",
    "プラグインとホストの起動・停止です。",
    "插件和主机的启动与停止。",
  ],
  conversations: ["The turns of the conversation.", "会話の各ターンです。", "对话的各个回合。"],
  memory: [
    "What you said in the last hour.",
    "直近 1 時間のあなたの発言です。",
    "你最近一小时说过的话。",
  ],
  frames: [
    "The latest images that the model received.",
    "モデルが受け取った最新の画像です。",
    "模型最近收到的图像。",
  ],
});

export function BusView() {
  const [store, setStore] = useQueryChoice("store", STORES);
  const [pluginId, setPluginId] = useQueryParameter("plugin");
  const [query, setQuery] = useQueryParameter("q");
  const [paused, setPaused] = useState(false);
  const wanted = useDebounce(query, TYPING_MS);
  const page = useResource<BusRecords>(path`/api/bus/${store}?plugin_id=${pluginId}&q=${wanted}`);
  useHostEvents({ bus: store }, ({ bus }) => bus && !paused && page.reload());

  function togglePause() {
    if (paused) page.reload();
    setPaused(!paused);
  }

  return (
    <View title={common("bus")} subtitle={t(store)}>
      <SegmentedControl
        aria-label={t("store")}
        value={store}
        options={[...STORES]}
        onChange={setStore}
      />
      <div class="filters">
        <SearchBox label={t("search")} value={query} onChange={setQuery} />
        <PluginFilter value={pluginId} onChange={setPluginId} />
        <PauseButton paused={paused} onClick={togglePause} />
      </div>
      <Loaded from={page}>
        {({ records }) => (
          <div class="neko-card rows">
            {!records.length && <EmptyState title={wanted ? common("noMatch") : t("none")} />}
            {records.map((record) => <RecordRow key={record.id} record={record} />)}
          </div>
        )}
      </Loaded>
    </View>
  );
}

function RecordRow({ record }: { record: BusRecord }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <time class="note">{formatTime(record.time)}</time>
        <span class="one-line record-sender">{record.plugin_id ?? record.source}</span>
        <span class="tag">{record.type}</span>
        <span class="one-line">{record.summary}</span>
      </summary>
      {open && (
        <div class="neko-stack">
          {record.image && <img src={record.image} alt={record.source} />}
          <JsonText text={record.fields} />
        </div>
      )}
    </details>
  );
}
