"""Group commit: the writes that arrive while the disk is busy share the next sync.

Commits run on a thread, which keeps the plugin's loop free. But a fast disk syncs in about the
time of a hop to that thread and back, so there a write that comes alone is committed in place.
"""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import perf_counter
from typing import TypeAlias

from msgspec import Struct

Changes: TypeAlias = dict[str, bytes | None]
"""The new content of each key, or None to delete it."""

QUICK_SECONDS = 0.0003


class _Write(Struct):
    changes: Changes
    done: asyncio.Future[None] | None
    error: Exception | None = None


class WriteQueue:
    """Commits writes in the order of their arrival. Any thread or loop may use it.

    `commit` puts all of the changes on the disk, or raises and makes none. `try_commit` may do
    the same if that needs no waiting, and tells whether it did.
    """

    def __init__(
        self,
        commit: Callable[[Changes], None],
        try_commit: Callable[[Changes], bool] = lambda _: False,
    ) -> None:
        self.pending: Changes = {}
        """What is not yet committed. A reader looks here first, and so sees every earlier write."""
        self.committing = threading.RLock()
        """Held during each commit."""
        self._commit = commit
        self._try_commit = try_commit
        self._may_commit_in_place = False
        """Whether the last write came alone, was quick, and has returned to its caller."""
        self._waiting: list[_Write] = []
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="storage")

    def write(self, changes: Changes) -> asyncio.Future[None]:
        """Queue the changes now. They are committed even if the future is cancelled."""
        loop, began = asyncio.get_running_loop(), perf_counter()
        write = _Write(changes, done := loop.create_future())
        if self._commit_in_place(changes):
            loop.call_soon(self._settle, [write], perf_counter() - began)
        elif self._add(write):
            self._thread.submit(self.flush)
        return done

    def write_blocking(self, changes: Changes) -> None:
        self._add(write := _Write(changes, None))
        self.flush()
        if write.error:
            raise write.error

    def flush(self) -> None:
        """Commit what is waiting, on this thread."""
        with self.committing:
            with self._lock:
                batch, self._waiting = self._waiting, []
            if not batch:
                return
            began = perf_counter()
            self._commit_batch(batch)
            with self._lock:
                self.pending = _merged(self._waiting)
            self._wake(batch, perf_counter() - began)

    def _commit_in_place(self, changes: Changes) -> bool:
        may, self._may_commit_in_place = self._may_commit_in_place, False
        if not (may and self.committing.acquire(blocking=False)):
            return False
        try:
            return not self.pending and self._try_commit(changes)
        finally:
            self.committing.release()

    def _add(self, write: _Write) -> bool:
        """True if it begins a batch. Whoever begins one sees to it that it is flushed."""
        with self._lock:
            self.pending.update(write.changes)
            self._waiting.append(write)
            return len(self._waiting) == 1

    def _commit_batch(self, batch: list[_Write]) -> None:
        try:
            self._commit(_merged(batch))
        except Exception as error:  # noqa: BLE001 - it is raised to those who wrote
            # One write may be at fault, and must fail alone. A timeout is the fault of none.
            if len(batch) > 1 and not isinstance(error, TimeoutError):
                for write in batch:
                    self._commit_batch([write])
            else:
                for write in batch:
                    write.error = error

    def _wake(self, batch: list[_Write], seconds: float) -> None:
        by_loop = defaultdict(list)
        for write in batch:
            if write.done:
                by_loop[write.done.get_loop()].append(write)
        for loop, writes in by_loop.items():
            with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
                loop.call_soon_threadsafe(self._settle, writes, seconds)

    def _settle(self, writes: list[_Write], seconds: float) -> None:
        is_alone = len(writes) == 1 and not self.pending
        self._may_commit_in_place = is_alone and seconds < QUICK_SECONDS
        for write in writes:
            if write.done and not write.done.cancelled():
                if write.error:
                    write.done.set_exception(write.error)
                else:
                    write.done.set_result(None)


def _merged(writes: list[_Write]) -> Changes:
    merged: Changes = {}
    for write in writes:
        merged.update(write.changes)
    return merged
