"""The SQLite file of the chat's history, used on the host's loop and synced off it."""

import asyncio
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from nekohost.support.atomic_write import sync_file
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB
from nekohost.support.sqlite_files import cause_of, checkpoint, connect, is_damaged, wal_of

_WAL_BYTES = 4 * MIB
"""The size at which the thread checkpoints. SQLite's own checkpoint, on the loop, is a backstop."""
_PRAGMAS = f"""
PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = {_WAL_BYTES};
PRAGMA wal_autocheckpoint = {8 * _WAL_BYTES // 4096};
"""


class HistoryFile:
    """It is opened when it is first needed. A failure is raised as `HostError`.

    A commit only appends to the write-ahead log. A thread then syncs that, once for all the
    commits that were made while it was busy.
    """

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        """Each migration is the SQL that makes the next version, the first from an empty file."""
        self._path = path
        self._migrations = migrations
        self._connection: sqlite3.Connection | None = None
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="chat-history")
        self._last_sync: Future[None] | None = None
        self._has_deleted_text = False

    def exists(self) -> bool:
        return self._path.exists()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection or self._open()
        except (OSError, sqlite3.Error) as error:
            if is_damaged(error):  # Let go of it, so that the user can move it away.
                self._disconnect()
            raise self._failure(error) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self.reading() as connection, connection:
            yield connection
        self._request_sync()

    def erase_deleted(self) -> None:
        """Have the next sync rewrite the file, so that no deleted text lingers in it."""
        self._has_deleted_text = True
        self._request_sync()

    async def synced(self) -> None:
        """Wait until every commit so far is on the disk."""
        if sync := self._last_sync:
            try:
                await asyncio.shield(asyncio.wrap_future(sync))
            except (OSError, sqlite3.Error) as error:
                raise self._failure(error) from error

    async def close(self) -> None:
        """Leave the file whole without its write-ahead log."""
        connection, self._connection = self._connection, None
        await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._close, connection)))

    def _close(self, connection: sqlite3.Connection | None) -> None:
        if connection:
            connection.close()
        elif self._path.exists() and wal_of(self._path).exists():  # A killed host's.
            with suppress(sqlite3.Error):  # The next use reports it.
                checkpoint(self._path)

    def _request_sync(self) -> None:
        last = self._last_sync
        if last is None or last.running() or last.done():  # One that has yet to begin will do.
            self._last_sync = self._thread.submit(self._sync)

    def _sync(self) -> None:
        if self._has_deleted_text:
            self._has_deleted_text = False
            with closing(connect(self._path)) as connection:
                connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        wal = wal_of(self._path)
        if not wal.exists():  # The file has been closed, which synced it.
            return
        sync_file(wal)
        if wal.stat().st_size > _WAL_BYTES:
            with suppress(sqlite3.OperationalError):  # The commits are safe where they are.
                checkpoint(self._path)

    def _open(self) -> sqlite3.Connection:
        if not self._path.exists():
            self._path.touch(mode=0o600)
        connection = self._connection = connect(self._path)
        try:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(self._migrations):
                message = f"{self._path} was written by a newer nekohost. Upgrade this one."
                raise HostError(Code.STORAGE_ERROR, message)
            if steps := "".join(self._migrations[version:]):
                stamp = f"PRAGMA user_version = {len(self._migrations)}"
                connection.executescript(f"BEGIN; {steps} {stamp}; COMMIT")
            connection.executescript(_PRAGMAS)
        except (HostError, sqlite3.Error):
            self._disconnect()
            raise
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _failure(self, error: Exception) -> HostError:
        remedy = (
            "What it holds is intact. Free some space, or check the disk and the file's rights."
        )
        if is_damaged(error):
            remedy = "Move it away to start afresh."
        cause = cause_of(error, self._path)
        message = f"The chat's history in {self._path} cannot be used: {cause}. {remedy}"
        return HostError(Code.STORAGE_ERROR, message)
