/** The conversation, kept current from the host's stream. */

import { useEffect, useReducer } from "preact/hooks";
import { api } from "../core/api.ts";

export type Part =
  | { type: "text"; text: string }
  | { type: "image" | "audio" | "video"; url: string; title?: string; autoplay?: boolean };

export interface Item {
  id: number;
  kind: "user" | "assistant" | "tool" | "push" | "notice";
  parts: Part[];
  time: number;
  plugin_id?: string;
  title?: string;
  arguments?: string;
  /** Absent once it has ended well. */
  status?: "running" | "failed" | "stopped" | "unanswered";
  progress?: number;
  /** It arrived while the page was open. */
  isNew?: boolean;
}

interface Page {
  items: Item[];
  has_earlier?: boolean;
  problem?: string;
}

interface Presence {
  character: string;
  model: string | null;
  busy: boolean;
}

type Change =
  | ({ type: "history" | "earlier" } & Page)
  | ({ type: "state" } & Presence)
  | { type: "item"; item: Item }
  | { type: "delta"; id: number; text: string };

type Chat = Page & { presence?: Presence };

/** Past this many, the oldest leave the page. They can be loaded again. */
const MAX_ITEMS = 1000;

function apply(chat: Chat, change: Change): Chat {
  switch (change.type) {
    case "history":
      return { ...change, presence: chat.presence };
    case "earlier":
      return { ...chat, has_earlier: change.has_earlier, items: [...change.items, ...chat.items] };
    case "state":
      return { ...chat, presence: change };
    case "delta":
      return {
        ...chat,
        items: chat.items.map((item) =>
          item.id === change.id
            ? { ...item, parts: [{ type: "text", text: textOf(item) + change.text }] }
            : item
        ),
      };
    case "item": {
      const item = { ...change.item, isNew: true };
      const index = chat.items.findLastIndex(({ id }) => id === item.id);
      const items = index < 0 ? [...chat.items, item] : chat.items.with(index, item);
      const has_earlier = chat.has_earlier || items.length > MAX_ITEMS;
      return { ...chat, has_earlier, items: items.slice(-MAX_ITEMS) };
    }
  }
}

export function textOf(item: Item): string {
  return item.parts.map((part) => part.type === "text" ? part.text : "").join("");
}

export function useChat() {
  const [chat, change] = useReducer(apply, { items: [] });
  useEffect(() => {
    // It reconnects by itself, and every connection begins with the history.
    const source = new EventSource("/api/chat/events");
    source.onmessage = ({ data }) => change(JSON.parse(data));
    return () => source.close();
  }, []);

  async function loadEarlier() {
    const page = await api.get<Page>(`/api/chat/history?before=${chat.items[0]!.id}`);
    change({ type: "earlier", ...page });
  }
  return { ...chat, loadEarlier };
}
