/** The conversation, kept current from the host's stream. */

import { useReducer } from "preact/hooks";
import type {
  CardEvent,
  ChatPage,
  ChatState,
  DeltaEvent,
  HistoryEvent,
  Item,
  ItemEvent,
  StateEvent,
} from "../../replies.ts";
import { api } from "../core/api.ts";
import { useHostEvents } from "../core/events.ts";

/** `isNew` if it arrived while the page was open. */
export type ShownItem = Item & { isNew?: boolean };

type Change =
  | HistoryEvent
  | StateEvent
  | ItemEvent
  | DeltaEvent
  | CardEvent
  | ({ type: "earlier"; before: number } & ChatPage);

type Chat = Omit<HistoryEvent, "type"> & {
  presence?: ChatState;
  cards: ReadonlyMap<string, CardEvent>;
};

/** Past this many, the oldest leave the page. They can be loaded again. */
const MAX_ITEMS = 1000;

function apply(chat: Chat, change: Change): Chat {
  switch (change.type) {
    case "history":
      return { ...change, presence: chat.presence, cards: new Map() };
    case "earlier":
      if (change.before !== chat.items[0]?.id) return chat; // It was cleared or filled meanwhile.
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
    case "card": {
      const cards = new Map(chat.cards).set(change.id, change);
      if (!change.is_gone) return { ...chat, cards };
      cards.delete(change.id);
      const parts: Item["parts"] = [{ type: "text", text: change.summary }];
      const items = chat.items.map((it) => it.card_id === change.id ? { ...it, parts } : it);
      return { ...chat, cards, items };
    }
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
  const [chat, change] = useReducer(apply, { items: [], cards: new Map() });
  useHostEvents({ chat: true }, (events) => events.chat?.forEach(change));

  async function loadEarlier() {
    const before = chat.items[0]!.id!;
    const page = await api.get<ChatPage>(`/api/chat/history?before=${before}`);
    change({ type: "earlier", before, ...page });
  }
  return { ...chat, loadEarlier };
}
