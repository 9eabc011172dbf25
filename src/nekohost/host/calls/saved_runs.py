"""Saving who called what. A call only joins a list, and a thread writes once a second."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Raw, msgpack

from nekohost.host.calls import history_file
from nekohost.host.calls.callers import PLUGIN, CallerKind
from nekohost.host.calls.history_file import (
    NO_ARGUMENTS,
    Category,
    Common,
    HistoryFile,
    Item,
    Row,
    RunFilter,
    decode_items,
)
from nekohost.host.calls.runs import SMALL_RUN_BYTES, Failure, Run
from nekohost.host.plugins.secrets import Scrubber
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import KIB
from nekohost.support.tasks import in_background
from nekohost.wire.messages import ENTRY
from nekohost.wire.values import from_msgpack, to_msgpack

logger = logging.getLogger(__name__)

T = TypeVar("T")

SAVE_SECONDS = 1
MAX_ARGUMENT_BYTES = 2 * KIB
MAX_ANSWERED_ARGUMENT_BYTES = 64 * KIB
_ENCODED_AT_ONCE = 128
_BATCH_BYTES = 128 * KIB
_FLOOD_BATCHES = 8
_FLOOD_ARGUMENT_BYTES = 256
"""With that many batches of alike runs in a second, writing longer arguments would slow calls."""
_LEFT_OUT = to_msgpack({"…": "[left out of a flood of calls]"})
_NAME_CHARACTERS = 200
_MESSAGE_CHARACTERS = 1000
_HOLD_FOR = 3
"""While the disk fails, rows wait in memory, up to this fraction of their category's room."""
_REFUSALS = (
    Code.CALL_NOT_APPROVED,
    Code.FORBIDDEN,
    Code.PLUGIN_PERMISSION_DENIED,
    Code.PLUGIN_UI_ACTION_FORBIDDEN,
    Code.UNAUTHORIZED,
)

_encode_into = msgpack.Encoder().encode_into
_decode_fields = msgpack.Decoder(dict[Any, Raw]).decode
_likeness = attrgetter(
    "plugin_id", "entry_id", "event_type", "caller", "acts_for", "consent", "status", "scrub"
)


def is_worth_saving(run: Run) -> bool:
    """Not a panel's look at its plugin's state, a chat message, or the repeat of another run."""
    is_repeat = run.idempotency_key and not run.recorded
    return bool(run.recorded or run.depth or run.event_type == ENTRY) and not is_repeat


def category_of(run: Run) -> Category:
    if run.consent and run.consent.was_answered:
        return Category.ANSWERED
    if run.started_at is None and run.error and run.error.code in _REFUSALS:
        return Category.REFUSED
    return Category.ORDINARY if run.recorded else Category.INTERNAL


def argument_limit(run: Run) -> int:
    is_answered = category_of(run) is Category.ANSWERED
    return MAX_ANSWERED_ARGUMENT_BYTES if is_answered else MAX_ARGUMENT_BYTES


class _Batch:
    """Runs that are alike, as their encoded `Item`s. It keeps no run alive."""

    __slots__ = (
        "category",
        "common",
        "count",
        "items",
        "limit",
        "number",
        "scrub",
        "status",
        "token",
    )

    def __init__(self, run: Run, number: int) -> None:
        names = (name[:_NAME_CHARACTERS] for name in (run.plugin_id, run.entry_id, run.event_type))
        plugin_id, entry_id, event_type = names
        self.common = Common(plugin_id, entry_id, event_type, run.caller, run.acts_for, run.consent)
        self.category, self.scrub, self.token = category_of(run), run.scrub, run.token_name
        self.status = run.status if run.finished_at else "running"
        self.limit, self.items, self.count = argument_limit(run), bytearray(), 0
        self.number = number
        if number > _FLOOD_BATCHES and self.category is not Category.ANSWERED:
            self.limit = _FLOOD_ARGUMENT_BYTES

    def row(self) -> Row:
        runs = b"\xdd" + self.count.to_bytes(4) + self.items  # MessagePack's head of an array.
        items = decode_items(runs)
        if any(secret.encode(errors="replace") in runs for secret in self.scrub):
            runs = to_msgpack([_scrubbed(item, self.scrub) for item in items])
        ids, times = (list(map(attrgetter(name), items)) for name in ("id", "created_at"))
        encoded = to_msgpack(self.common)
        common = msgpack.decode(encoded, type=Common)  # With any lone surrogate mended.
        ai = common.acts_for or common.caller
        return Row(
            self.category,
            common.plugin_id,
            common.entry_id,
            common.caller.label,
            self.token,
            self.status,
            quotes_chat=ai.kind is CallerKind.MODEL or common.caller.kind is PLUGIN,
            first_id=min(ids),
            last_id=max(ids),
            oldest=min(times),
            newest=max(times),
            common=encoded,
            runs=runs,
        )


class SavedRuns:
    def __init__(self, path: Path, active: Mapping[str, Run]) -> None:
        self._file = HistoryFile(path)
        self._active = active
        self._finished: list[Run] = []
        self._filling: dict[object, _Batch] = {}
        self._batches: list[_Batch] = []
        self._running_ids: list[str] = []
        self._thread: ThreadPoolExecutor | None = None
        self._erasing: asyncio.Future[None] | None = None
        # The thread's own:
        self._unwritten: list[Row] = []
        self._is_failing = False

    @asynccontextmanager
    async def saving(self) -> AsyncIterator[None]:
        self._thread = thread = ThreadPoolExecutor(1, "nekohost-history")
        try:
            async with in_background(self._keep_saving()):
                yield
        finally:
            self._save()
            closed = self._in_thread(self._file.close)
            self._thread = None
            thread.shutdown(wait=False)
            await closed

    def add(self, run: Run) -> None:
        """Every call passes here. Encoding many in a row is much cheaper than one at a time."""
        self._finished.append(run)
        if run.size > SMALL_RUN_BYTES or len(self._finished) == _ENCODED_AT_ONCE:
            self._encode_finished()

    def _encode_finished(self) -> None:
        runs, self._finished = self._finished, []
        for run in runs:
            self._encode(run)

    def _encode(self, run: Run) -> None:
        error = run.error
        key = (_likeness(run), run.started_at is None, error.code) if error else _likeness(run)
        batch = self._filling.get(key)
        if batch is None or len(batch.items) > _BATCH_BYTES:
            self._batches.append(batch := _Batch(run, batch.number + 1 if batch else 1))
            self._filling[key] = batch
        args, is_whole = run.encoded_args, not run.has_secrets
        if not 0 < len(args) <= batch.limit:
            is_flood, is_whole = batch.limit == _FLOOD_ARGUMENT_BYTES, False
            args = _LEFT_OUT if is_flood else shortened_arguments(args, batch.limit)
        failure = Raw(to_msgpack(Failure.of(error, _MESSAGE_CHARACTERS))) if error else None
        item = run.id, run.created_at, run.started_at, run.finished_at, Raw(args), is_whole, failure
        _encode_into(item, batch.items, -1)
        batch.count += 1

    async def search(self, wanted: RunFilter) -> list[Run]:
        self._save()
        return await self._in_thread(lambda: self._file.search(wanted))

    async def find(self, run_id: str) -> Run | None:
        self._save()
        return await self._in_thread(lambda: self._file.find(run_id))

    def erase_chat(self) -> None:
        """Begin to drop what may quote the chat. `chat_erased` waits for that."""

        def erase() -> None:
            self._unwritten = [
                row._replace(runs=history_file.erased(row.runs)) if row.quotes_chat else row
                for row in self._unwritten
            ]
            self._file.erase_chat()

        if self._thread:
            self._save()
            self._erasing = self._in_thread(erase)

    async def chat_erased(self) -> None:
        """Raises `HostError` if the disk has failed."""
        if erasing := self._erasing:
            self._erasing = None
            await erasing

    async def _keep_saving(self) -> None:
        ticks = 0
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            ticks += 1
            # Runs grow old on an idle host too.
            if writing := self._save(even_nothing=ticks % 3600 == 0):
                await asyncio.shield(writing)

    def _save(self, *, even_nothing: bool = False) -> asyncio.Future[None] | None:
        """The runs under way are saved too, so that a kill leaves a trace of them."""
        self._encode_finished()
        running = [run for run in self._active.values() if run.started_at and is_worth_saving(run)]
        ids = [run.id for run in running]
        if not (self._batches or ids != self._running_ids or self._is_failing or even_nothing):
            return None
        self._filling = {}
        for run in running:
            self._encode(run)
        batches, self._batches, self._filling, self._running_ids = self._batches, [], {}, ids
        return self._in_thread(lambda: self._write(batches))

    def _write(self, batches: list[_Batch]) -> None:
        rows = [*self._unwritten, *(batch.row() for batch in batches)]
        try:
            self._file.write(rows)
        except HostError as error:
            if not self._is_failing:
                logger.warning("%s The latest runs wait in memory.", error)
            self._unwritten, self._is_failing = _those_to_hold(rows), True
        else:
            self._unwritten, self._is_failing = [], False

    def _in_thread(self, action: Callable[[], T]) -> asyncio.Future[T]:
        if self._thread is None:
            raise HostError(Code.NOT_READY, "The host is not open.")
        return asyncio.get_running_loop().run_in_executor(self._thread, action)


def _those_to_hold(rows: list[Row]) -> list[Row]:
    held, sizes = [], Counter[Category]()
    for row in reversed(rows):
        if row.status != "running":
            sizes[row.category] += row.size
            if sizes[row.category] <= history_file.MAX_BYTES[row.category] // _HOLD_FOR:
                held.append(row)
    return held[::-1]


def shortened_arguments(args: bytes, room: int) -> bytes:
    """With a note of its size in place of each argument that does not fit."""
    kept: dict[object, object] = {}
    with suppress(RecursionError):
        for name, value in _decode_fields(args or NO_ARGUMENTS).items():
            room -= len(str(name)) + 32
            if room < 0:
                kept["…"] = "[more arguments]"
                break
            if len(value) <= room:
                kept[name], room = value, room - len(value)
            else:
                kept[name] = f"[{len(value):,} bytes]"
    return to_msgpack(kept)


def _scrubbed(item: Item, scrub: Scrubber) -> Item:
    """A secret may be repeated in an argument that is not secret, such as an address."""
    args = from_msgpack(item.args)
    if (clean := scrub(args)) != args:
        item.args, item.is_whole = Raw(to_msgpack(clean)), False
    return item
