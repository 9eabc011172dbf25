"""The chat as its viewers see it: a page of items, and then each change as an event."""

import logging

from msgspec import structs

from nekohost.companion.events import ChatEvent, ChatPage, DeltaEvent, ItemEvent
from nekohost.companion.transcript import Item, Transcript, text_part
from nekohost.support.errors import HostError
from nekohost.support.signals import Signal

logger = logging.getLogger(__name__)

PAGE_ITEMS = 100


class Feed:
    def __init__(self, transcript: Transcript) -> None:
        self.events: Signal[ChatEvent] = Signal()
        self.transcript = transcript
        self._running: dict[int, Item] = {}

    def page(self, limit: int, before: int | None = None) -> list[Item]:
        items = self.transcript.items(limit, before)
        for item in items:
            if item.status == "running":  # Either it is live, or the host was killed under it.
                item.status = "stopped"
        return [_snapshot(self._running.get(item.id, item)) for item in items]

    def latest(self, limit: int = PAGE_ITEMS, before: int | None = None) -> ChatPage:
        items = self.page(limit + 1, before)
        return ChatPage(items[-limit:], len(items) > limit)

    def add(self, *items: Item) -> None:
        self.transcript.add(items)
        for item in items:
            if item.status == "running":
                self._running[item.id] = item
            self.show(item)

    def notice(self, text: str) -> None:
        """One that cannot be saved is logged, so that it hides no failure that it tells of."""
        try:
            self.add(Item("notice", [text_part(text)]))
        except HostError as error:
            logger.warning("The chat does not show %r. %s", text, error.message)

    def extend(self, item: Item, text: str) -> None:
        """Add to the text of a running item."""
        item.parts = [text_part(item.parts[0]["text"] + text)]
        self.events.emit(DeltaEvent(item.id, text))

    def show(self, item: Item) -> None:
        self.events.emit(ItemEvent(_snapshot(item)))

    def finish(self, item: Item) -> None:
        """An item that is still running was stopped."""
        if item.status == "running":
            item.status = "stopped"
        del self._running[item.id]
        self.show(item)
        self.transcript.update(item)


def _snapshot(item: Item) -> Item:
    """A running item goes on changing while its event waits to be sent."""
    return structs.replace(item, parts=list(item.parts)) if item.status == "running" else item
