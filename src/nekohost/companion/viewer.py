"""One viewer's place in the chat."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from msgspec import structs

from nekohost.companion.companion import Companion
from nekohost.companion.events import ChatEvent, HistoryEvent, StateEvent
from nekohost.support.errors import HostError
from nekohost.support.sizes import MIB
from nekohost.wire.values import to_json

MAX_UNSENT_BYTES = 8 * MIB


class Viewer:
    """It begins with the history, and begins again from there if it falls far behind."""

    def __init__(self, companion: Companion, on_news: Callable[[], object]) -> None:
        self._companion = companion
        self._on_news = on_news
        self._unsent: list[ChatEvent] | None = None
        self._unsent_bytes = 0

    @contextmanager
    def following(self) -> Iterator[Self]:
        with self._companion.feed.events.connected(self._on_event):
            yield self

    def take(self) -> list[ChatEvent]:
        """The events since the last time."""
        events = self._opening() if self._unsent is None else self._unsent
        self._unsent, self._unsent_bytes = [], 0
        return events

    def _on_event(self, event: ChatEvent) -> None:
        if self._unsent is not None:
            self._unsent.append(event)
            self._unsent_bytes += len(to_json(event))
            if self._unsent_bytes > MAX_UNSENT_BYTES:
                self._unsent = None
        self._on_news()

    def _opening(self) -> list[ChatEvent]:
        try:
            page = self._companion.feed.latest()
            history = HistoryEvent(page.items, page.has_earlier)
        except HostError as error:
            history = HistoryEvent([], problem=error.message, problem_code=error.code)
        state = StateEvent(*structs.astuple(self._companion.state()))
        return [history, state, *self._companion.cards.events()]
