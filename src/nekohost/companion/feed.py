"""The chat as its viewers see it: a page of items, and then each change as an event."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import structs

from nekohost.companion.events import ChatEvent, ChatPage, DeltaEvent, ItemEvent
from nekohost.companion.transcript import Item, Retry, Transcript, text_part
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import Phrase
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

    def notice(
        self, code: str, text: str, retry: Retry | None = None, phrase: Phrase | None = None
    ) -> None:
        """One that cannot be saved is logged, so that it hides no failure that it tells of."""
        try:
            self.add(Item("notice", [text_part(text)], code=code, phrase=phrase, retry=retry))
        except HostError as error:
            logger.warning("The chat does not show %r. %s", text, error.message)

    def take_retry(self) -> Retry:
        """That of the notice which ends the conversation, pushes aside. It serves only once."""
        last = next((it for it in reversed(self.page(PAGE_ITEMS)) if it.kind != "push"), None)
        if last is None or last.retry is None:
            raise HostError(Code.CONFLICT, "No message is waiting to be sent again.")
        retry, last.retry = last.retry, None
        self.transcript.update(last)
        self.show(last)
        return retry

    def extend(self, item: Item, text: str) -> None:
        """Add to the text of a running item."""
        item.parts = [text_part(item.text + text)]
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

    @contextmanager
    def showing_as_finishing(self, item: Item) -> Iterator[None]:
        """That status is never stored, since it ends with the host at the latest."""
        finishing = self._running[item.id] = structs.replace(item, status="finishing")
        self.show(finishing)
        try:
            yield
        finally:
            del self._running[item.id]
            self.show(item)


def _snapshot(item: Item) -> Item:
    """A running item goes on changing while its event waits to be sent."""
    return structs.replace(item, parts=list(item.parts)) if item.status == "running" else item
