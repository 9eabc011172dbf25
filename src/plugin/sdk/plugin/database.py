"""The plugin's own SQLite database. Statements run on threads, so a slow one stalls nothing."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from weakref import WeakSet

from nekohost.support.atomic_write import sync_folder
from nekohost.support.sqlite_files import connect
from plugin.sdk.plugin.errors import SdkError, TransportError
from plugin.sdk.plugin.key_value_table import KeyValueTable
from plugin.sdk.plugin.open_files import open_files
from plugin.sdk.plugin.results import Err, Ok, Result
from plugin.sdk.plugin.store import KeyValueStore, switched_off, unusable

T = TypeVar("T")

_SWITCH = "plugin.database"


class _Connection:
    """A session's connection, and the thread that uses it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sqlite = connect(path)
        self.sqlite.row_factory = sqlite3.Row
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        # Its own: in a shared pool, those who wait for a lock could leave its holder no thread.
        self.thread = ThreadPoolExecutor(max_workers=1)
        open_files.add_session(self)

    def execute(self, statement: str, parameters: Any) -> sqlite3.Cursor:
        cursor = self.sqlite.execute(statement, parameters)
        self._cursors.add(cursor)
        return cursor

    def close(self) -> None:
        # A cursor that the plugin still holds would keep the file open, and its locks alive.
        with suppress(sqlite3.ProgrammingError):  # Closed already.
            for cursor in self._cursors:
                cursor.close()
            self.sqlite.rollback()
        self.sqlite.close()

    def abort(self) -> Future[None]:
        """Close it from any thread, without letting a statement finish."""
        with suppress(sqlite3.ProgrammingError):  # Closed already.
            self.sqlite.interrupt()
        return self.thread.submit(self.close)


class Session:
    """One connection. Its methods raise `sqlite3.Error`; closing it discards the uncommitted."""

    def __init__(self, path: Path) -> None:
        self._connection = _Connection(path)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def execute(self, statement: str, parameters: Any = None) -> sqlite3.Cursor:
        if not isinstance(parameters, tuple | list | dict):
            parameters = () if parameters is None else (parameters,)
        return await self._on_thread(self._connection.execute, statement, parameters)

    async def commit(self) -> None:
        await self._on_thread(self._connection.sqlite.commit)

    async def rollback(self) -> None:
        await self._on_thread(self._connection.sqlite.rollback)

    async def close(self) -> None:
        await self._on_thread(self._connection.close)

    def _on_thread(self, operation: Callable[..., T], *args: Any) -> Awaitable[T]:
        return asyncio.wrap_future(self._connection.thread.submit(operation, *args))


class PluginDatabase:
    def __init__(
        self, *, plugin_id: str, plugin_dir: Path, enabled: bool = False, db_name: str = "plugin.db"
    ) -> None:
        self.plugin_id = plugin_id
        self.path = Path(plugin_dir) / db_name
        table = KeyValueTable(self.path, "_plugin_kv_store")
        self.kv = KeyValueStore(table, enabled=enabled, switch=_SWITCH)

    @property
    def enabled(self) -> bool:
        return self.kv.enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self.kv.enabled = enabled

    async def session(self) -> Result[Session, SdkError]:
        if not self.enabled:
            return Err(switched_off(_SWITCH))
        try:
            return Ok(await asyncio.to_thread(Session, self.path))
        except (sqlite3.Error, OSError) as error:
            return Err(unusable(self.path, error))

    async def create_all(self) -> Result[None, SdkError]:
        """Make the file."""
        session = await self.session()
        if isinstance(session, Err):
            return session
        await session.value.close()
        return Ok(None)

    async def drop_all(self) -> Result[None, SdkError]:
        """Delete the file."""
        if not self.enabled:
            return Err(switched_off(_SWITCH))
        try:
            await asyncio.to_thread(self._delete_files)
        except OSError as error:
            return Err(TransportError(f"{self.path} was not deleted: {error}. Close its sessions."))
        return Ok(None)

    async def close(self) -> Result[None, SdkError]:
        return await asyncio.to_thread(self.kv.attempt, self.kv.table.close)

    def _delete_files(self) -> None:
        with self.kv.table.writes.committing:
            self.kv.table.close()
            if self.path.exists():
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                sync_folder(self.path.parent)
