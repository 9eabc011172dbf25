"""Watchers: callbacks for the records that enter or leave a list."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import logging
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Self, TypeAlias

from nekohost.support.errors import HostError
from nekohost.wire.messages import FollowBus, Page, ReadBus
from nekohost.wire.records import decode_record
from plugin.sdk.plugin.bus.lists import BusList, R
from plugin.sdk.plugin.link import HostLink, ask_blocking
from plugin.sdk.plugin.meta import F

logger = logging.getLogger(__name__)

Change: TypeAlias = Literal["add", "del", "change"]

_RETRY_SECONDS = 1.0
_running: set["concurrent.futures.Future[None]"] = set()
"""A started watcher keeps going even if the plugin keeps no reference to it."""


@dataclass(frozen=True)
class Delta(Generic[R]):
    kind: str
    added: tuple[R, ...]
    removed: tuple[str, ...]
    """The ids of the records that left, also by sliding out of `max_count` or `limit`."""
    current: BusList[R]
    changed: tuple[R, ...] = ()
    """Always empty: records are never edited."""


class Watcher(Generic[R]):
    """Callbacks run one at a time on the plugin's loop, in the order of the records."""

    def __init__(self, link: HostLink, watched: BusList[R], debounce: float) -> None:
        self._link = link
        self._watched = watched
        self._debounce = debounce
        self._callbacks: list[tuple[set[str], Callable[[Delta[R]], Any]]] = []
        self._following: concurrent.futures.Future[None] | None = None

        # Read again, so that nothing that is present at this moment is announced.
        page = ask_blocking(link, ReadBus(watched.query), 5.0)
        self._cursor = page.cursor
        self._window: deque[tuple[int, R]] = deque(_records(page), watched.query.max_count)
        self._shown = {id(record): record for record in self._replay()}

    def subscribe(self, *, on: Change | Sequence[Change] = "add") -> Callable[[F], F]:
        """Decorate a function, plain or async, that takes one `Delta`."""
        changes = {on} if isinstance(on, str) else set(on)
        if not changes or not changes <= {"add", "del", "change"}:
            raise ValueError(f"on must be 'add', 'del' or 'change', not {on!r}.")

        def decorate(callback: F) -> F:
            self._callbacks.append((set(changes), callback))
            return callback

        return decorate

    def start(self) -> Self:
        if self._following is None:
            # In an empty context: callbacks are no part of the call that started the watcher.
            self._following = contextvars.Context().run(
                asyncio.run_coroutine_threadsafe, self._follow(), self._link.loop
            )
            _running.add(self._following)
        return self

    def stop(self) -> None:
        if following := self._following:
            self._following = None
            _running.discard(following)
            following.cancel()

    async def _follow(self) -> None:
        while True:
            page = await self._next_page()
            if self._debounce:
                await asyncio.sleep(self._debounce)
                page = await self._next_page()  # Again from the same place, with the whole burst.
            if missed := max(page.oldest - self._cursor - 1, 0):
                logger.warning("%s fell behind and missed %d records.", self._name, missed)
            while self._window and self._window[0][0] < page.oldest:
                self._window.popleft()
            for position, record in _records(page):
                self._window.append((position, record))
                self._cursor = position
                if not self._debounce:
                    await self._announce()
            self._cursor = page.cursor
            await self._announce()

    async def _next_page(self) -> Page:
        while True:
            try:
                return await self._link.request(FollowBus(self._watched.query, self._cursor))
            except HostError as error:
                logger.warning("%s cannot reach the host and will retry: %s", self._name, error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _announce(self) -> None:
        # A record is decoded once, so its identity stands for its id.
        current = self._replay()
        before, self._shown = self._shown, dict(zip(map(id, current), current, strict=True))
        added = tuple(record for key, record in self._shown.items() if key not in before)
        removed = tuple(before[key].key() for key in before.keys() - self._shown.keys())
        happened = {"add": added, "del": removed, "change": added or removed}
        delta = Delta("add" if added else "del", added, removed, current)
        for changes, callback in list(self._callbacks):
            if self._following and any(happened[change] for change in changes):
                try:
                    if inspect.isawaitable(result := callback(delta)):
                        await result
                except Exception:
                    logger.exception("A callback of %s failed.", self._name)

    def _replay(self) -> BusList[R]:
        return self._watched.replayed_on([record for _, record in self._window])

    @property
    def _name(self) -> str:
        return f"The watcher of {self._watched.explain()}"


def _records(page: Page) -> Iterable[tuple[int, Any]]:
    return zip(page.positions, map(decode_record, page.records), strict=True)
