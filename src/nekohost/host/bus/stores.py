"""The six stores of recent records. Each is bounded in count and in bytes."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import Any

from msgspec import Raw, Struct

from nekohost.support.ids import new_id, new_time
from nekohost.support.sizes import MIB
from nekohost.wire.limits import MAX_RECORDS_PER_READ
from nekohost.wire.messages import Page
from nekohost.wire.records import LifecycleRecord, Query, Record, StoreName
from nekohost.wire.values import to_msgpack

MAX_RECORDS = 20_000
MAX_STORE_BYTES = 32 * MIB
MAX_MEMORY_RECORDS = 200
MAX_MEMORY_BUCKETS = 64
MEMORY_SECONDS = 3600


class _Kept(Struct, gc=False):
    """A record, encoded once for all its readers, beside the fields that queries test."""

    position: int
    encoded: Raw
    timestamp: float
    plugin_id: str | None
    source: str
    kind: str
    type: str
    priority: int
    group: str | None


class Store:
    def __init__(self, max_records: int = MAX_RECORDS) -> None:
        self._kept: deque[_Kept] = deque()
        self._max_records = max_records
        self._bytes = 0
        self._position = 0
        self._moved: asyncio.Event | None = None

    def add(self, record: Record, group: str | None = None) -> None:
        encoded = Raw(to_msgpack(record))
        self._position += 1
        self._kept.append(
            _Kept(
                self._position,
                encoded,
                record.timestamp,
                record.plugin_id,
                record.source,
                record.kind,
                record.type,
                record.priority,
                group,
            )
        )
        self._bytes += len(encoded) + len(record.source)
        while len(self._kept) > self._max_records or self._bytes > MAX_STORE_BYTES:
            oldest = self._kept.popleft()
            self._bytes -= len(oldest.encoded) + len(oldest.source)
        if self._moved:
            self._moved.set()
            self._moved = None

    def expire(self, before: float) -> None:
        self._keep_only(kept for kept in self._kept if kept.timestamp >= before)

    def clear(self, source: str | None = None) -> None:
        """Remove every record, or those of one source."""
        self._keep_only(kept for kept in self._kept if source not in (None, kept.source))

    def _keep_only(self, records: Iterable[_Kept]) -> None:
        self._kept = deque(records)
        self._bytes = sum(len(kept.encoded) + len(kept.source) for kept in self._kept)

    def read(self, query: Query) -> Page:
        """The newest records that match."""
        count = max(0, min(query.max_count, MAX_RECORDS_PER_READ))
        newest = list(islice(_matching(reversed(self._kept), query), count))
        return self._page(newest[::-1], self._position)

    def read_all(self, query: Query) -> list[Raw]:
        """Every record that matches, newest first. Too many to send to a plugin."""
        return [kept.encoded for kept in _matching(reversed(self._kept), query)]

    async def moved_past(self, cursor: int) -> int:
        """Wait for a record past `cursor`. Returns the cursor, or 0 if it is an earlier host's."""
        cursor = 0 if cursor > self._position else cursor
        while cursor == self._position:
            self._moved = self._moved or asyncio.Event()
            await self._moved.wait()
        return cursor

    async def follow(self, query: Query, cursor: int) -> Page:
        """The first records past `cursor` that match, once any record at all is past it."""
        cursor = await self.moved_past(cursor)
        unseen = list(takewhile(lambda kept: kept.position > cursor, reversed(self._kept)))
        batch = unseen[: -MAX_RECORDS_PER_READ - 1 : -1]
        return self._page(
            list(_matching(batch, query)), batch[-1].position if batch else self._position
        )

    def _page(self, found: list[_Kept], cursor: int) -> Page:
        oldest = self._kept[0].position if self._kept else self._position + 1
        return Page([k.encoded for k in found], [k.position for k in found], cursor, oldest)


def _matching(records: Iterable[_Kept], query: Query) -> Iterable[_Kept]:
    # One lazy filter for each condition, so that a read with none costs nothing.
    if query.plugin_id is not None:
        records = (kept for kept in records if kept.plugin_id == query.plugin_id)
    if query.source is not None:
        records = (kept for kept in records if kept.source == query.source)
    if query.kind is not None:
        records = (kept for kept in records if kept.kind == query.kind)
    if query.type is not None:
        records = (kept for kept in records if kept.type == query.type)
    if query.group is not None:
        records = (kept for kept in records if kept.group == query.group)
    if query.priority_min is not None:
        records = (kept for kept in records if kept.priority >= query.priority_min)
    if query.since_ts is not None:
        records = (kept for kept in records if kept.timestamp >= query.since_ts)
    if query.until_ts is not None:
        records = (kept for kept in records if kept.timestamp <= query.until_ts)
    return records


class Bus:
    def __init__(self) -> None:
        self.stores: dict[StoreName, Store] = {
            "messages": Store(),
            "events": Store(),
            "lifecycle": Store(),
            "conversations": Store(),
            "frames": Store(_frames_kept()),
        }
        self._memory: dict[str, Store] = {}

    def read(self, query: Query) -> Page:
        return self.store_for(query).read(query)

    def store_for(self, query: Query) -> Store:
        if query.store != "memory":
            return self.stores[query.store]
        bucket = self._memory.get(query.group or "default", Store())
        bucket.expire(time.time() - MEMORY_SECONDS)
        return bucket

    def remember(self, record: Record, bucket_id: str) -> None:
        bucket = self._memory.pop(bucket_id, None) or Store(MAX_MEMORY_RECORDS)
        self._memory[bucket_id] = bucket
        bucket.add(record, bucket_id)
        if len(self._memory) > MAX_MEMORY_BUCKETS:
            del self._memory[next(iter(self._memory))]

    def forget_conversation(self) -> None:
        self.stores["conversations"].clear()
        self.stores["frames"].clear()
        self._memory.clear()

    def note_lifecycle(self, type: str, plugin_id: str | None = None, **detail: Any) -> None:
        record = LifecycleRecord(
            type=type,
            timestamp=new_time(),
            plugin_id=plugin_id,
            source="host",
            lifecycle_id=new_id(),
            detail=detail,
        )
        self.stores["lifecycle"].add(record)


def _frames_kept() -> int:
    try:
        return max(2, min(int(os.environ.get("NEKO_MESSAGE_PLANE_FRAMES_STORE_MAXLEN", 4)), 8))
    except ValueError:
        return 4
