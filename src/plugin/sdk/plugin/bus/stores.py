"""Reading the six stores.

Each `get` must be awaited where a loop is running. Elsewhere it blocks and gives the list.
"""

from collections.abc import Awaitable, Mapping
from typing import Any, Generic, cast

from nekohost.wire.limits import MAX_RECORDS_PER_READ
from nekohost.wire.messages import Page, ReadBus
from nekohost.wire.peer import running_loop
from nekohost.wire.records import (
    ConversationRecord,
    EventRecord,
    FrameRecord,
    LifecycleRecord,
    MemoryRecord,
    MessageRecord,
    Query,
    StoreName,
    decode_record,
)
from plugin.sdk.plugin.bus.lists import BusList, R
from plugin.sdk.plugin.link import HostLink, ask, ask_blocking, current_call

_FILTER_KEYS = ("plugin_id", "source", "kind", "type", "priority_min", "since_ts", "until_ts")
_MAX_MEMORY_READ = 500


class _Store(Generic[R]):
    def __init__(self, link: HostLink, name: StoreName) -> None:
        self._link = link
        self._name = name

    def _read(self, query: Query, timeout: float) -> Awaitable[BusList[R]]:
        if running_loop() is None:
            return cast(Awaitable[BusList[R]], self._read_blocking(query, timeout))
        return self._read_async(query, timeout)

    async def _read_async(self, query: Query, timeout: float) -> BusList[R]:
        return self._listed(query, await ask(self._link, _request(query), timeout))

    def _read_blocking(self, query: Query, timeout: float) -> BusList[R]:
        return self._listed(query, ask_blocking(self._link, _request(query), timeout))

    def _listed(self, query: Query, page: Page) -> BusList[R]:
        records = cast(list[R], list(map(decode_record, page.records)))
        return BusList(self._link, query, records[::-1] if query.newest_first else records)


class FilteredStore(_Store[R]):
    def get(
        self,
        *,
        plugin_id: str | None = None,
        max_count: int = 50,
        priority_min: int | None = None,
        source: str | None = None,
        filter: Mapping[str, Any] | None = None,
        strict: bool = True,
        since_ts: float | None = None,
        timeout: float = 5.0,
    ) -> Awaitable[BusList[R]]:
        """The newest matching records, of all plugins unless `plugin_id` names one."""
        if strict and (unknown := set(filter or ()) - set(_FILTER_KEYS)):
            raise ValueError(f"filter may hold {_FILTER_KEYS}, not {sorted(unknown)}.")
        given = {
            "plugin_id": None if plugin_id == "*" else plugin_id,
            "source": source,
            "priority_min": priority_min,
            "since_ts": since_ts,
        }
        conditions = {k: v for k, v in (filter or {}).items() if k in _FILTER_KEYS}
        conditions |= {name: value for name, value in given.items() if value is not None}
        query = Query(self._name, _clamp(max_count, 0, MAX_RECORDS_PER_READ), **conditions)
        return self._read(query, timeout)


class ConversationStore(_Store[ConversationRecord]):
    def get(
        self,
        *,
        conversation_id: str | None = None,
        max_count: int = 50,
        since_ts: float | None = None,
        timeout: float = 5.0,
    ) -> Awaitable[BusList[ConversationRecord]]:
        count = _clamp(max_count, 0, MAX_RECORDS_PER_READ)
        query = Query(self._name, count, since_ts=since_ts, group=conversation_id)
        return self._read(query, timeout)

    def get_by_id(
        self, conversation_id: str, max_count: int = 10, *, timeout: float = 5.0
    ) -> Awaitable[BusList[ConversationRecord]]:
        return self.get(conversation_id=conversation_id, max_count=max_count, timeout=timeout)


class MemoryStore(_Store[MemoryRecord]):
    def get(
        self, bucket_id: str, limit: int = 20, timeout: float = 5.0
    ) -> Awaitable[BusList[MemoryRecord]]:
        """What the user said in the last hour. The buckets are "default" and the character."""
        return self._read(self._query(bucket_id, limit), timeout)

    def get_sync(
        self, bucket_id: str, limit: int = 20, timeout: float = 5.0
    ) -> BusList[MemoryRecord]:
        return self._read_blocking(self._query(bucket_id, limit), timeout)

    def _query(self, bucket_id: str, limit: int) -> Query:
        return Query(self._name, _clamp(limit, 1, _MAX_MEMORY_READ), group=str(bucket_id))


class SdkBusContext:
    def __init__(self, link: HostLink) -> None:
        self.messages = FilteredStore[MessageRecord](link, "messages")
        self.events = FilteredStore[EventRecord](link, "events")
        self.lifecycle = FilteredStore[LifecycleRecord](link, "lifecycle")
        self.frames = FilteredStore[FrameRecord](link, "frames")
        self.conversations = ConversationStore(link, "conversations")
        self.memory = MemoryStore(link, "memory")


def _clamp(count: int, lowest: int, highest: int) -> int:
    return max(lowest, min(int(count), highest))


def _request(query: Query) -> ReadBus:
    return ReadBus(query, current_call.get().context.get("run_id"))
