"""The chat as its viewers see it: a page of items, and then each change as an event."""

import logging

from nekohost.companion.transcript import Item, Transcript, text_part
from nekohost.support.errors import HostError
from nekohost.support.signals import Signal
from nekohost.wire.messages import Table

logger = logging.getLogger(__name__)


class Feed:
    def __init__(self, transcript: Transcript) -> None:
        self.events: Signal[Table] = Signal()
        self.transcript = transcript
        self._running: dict[int, Item] = {}

    def page(self, limit: int, before: int | None = None) -> list[Item]:
        items = self.transcript.items(limit, before)
        for item in items:
            if item.status == "running":  # Either it is live, or the host was killed under it.
                item.status = "stopped"
        return [self._running.get(item.id, item) for item in items]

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
        item.parts[0]["text"] += text
        self.events.emit({"type": "delta", "id": item.id, "text": text})

    def show(self, item: Item) -> None:
        self.events.emit({"type": "item", "item": item})

    def finish(self, item: Item) -> None:
        """An item that is still running was stopped."""
        if item.status == "running":
            item.status = "stopped"
        del self._running[item.id]
        self.show(item)
        self.transcript.update(item)
