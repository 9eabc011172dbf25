"""The plugin's own SQLite database. Statements run on threads, so a slow one stalls nothing."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from plugin.sdk.plugin.errors import SdkError, TransportError
from plugin.sdk.plugin.results import Err, Ok, Result
from plugin.sdk.plugin.store import KeyValueStore, KeyValueTable, connect, switched_off, unusable

T = TypeVar("T")

_SWITCH = "plugin.database"


class Session:
    """One connection. Its methods raise `sqlite3.Error`; closing it discards the uncommitted."""

    def __init__(self, path: Path) -> None:
        self._connection = connect(path)
        self._connection.row_factory = sqlite3.Row
        # Its own: in a shared pool, those who wait for a lock could leave its holder no thread.
        self._thread = ThreadPoolExecutor(max_workers=1)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def execute(self, statement: str, parameters: Any = None) -> sqlite3.Cursor:
        if not isinstance(parameters, tuple | list | dict):
            parameters = () if parameters is None else (parameters,)
        return await self._on_thread(self._connection.execute, statement, parameters)

    async def commit(self) -> None:
        await self._on_thread(self._connection.commit)

    async def rollback(self) -> None:
        await self._on_thread(self._connection.rollback)

    async def close(self) -> None:
        await self._on_thread(self._close)

    def _close(self) -> None:
        # A cursor that the plugin still holds would keep the transaction, and its lock, alive.
        with suppress(sqlite3.ProgrammingError):  # Closed already.
            self._connection.rollback()
        self._connection.close()

    def _on_thread(self, operation: Callable[..., T], *args: Any) -> Awaitable[T]:
        return asyncio.wrap_future(self._thread.submit(operation, *args))


class _ThreadedStore(KeyValueStore):
    """It shares its file with sessions, and must not block the loop while one of them writes."""

    def __init__(self, table: KeyValueTable, *, enabled: bool) -> None:
        super().__init__(table, enabled=enabled, switch=_SWITCH)
        self._thread = ThreadPoolExecutor(max_workers=1)

    async def _run(
        self, if_disabled: Any, operation: Callable[..., T], *args: Any
    ) -> Result[T, SdkError]:
        if self.enabled:
            return await asyncio.wrap_future(self._thread.submit(self.attempt, operation, *args))
        return await super()._run(if_disabled, operation, *args)


class PluginDatabase:
    def __init__(
        self, *, plugin_id: str, plugin_dir: Path, enabled: bool = False, db_name: str = "plugin.db"
    ) -> None:
        self.plugin_id = plugin_id
        self.path = Path(plugin_dir) / db_name
        table = KeyValueTable(self.path, "_plugin_kv_store")
        self.kv = _ThreadedStore(table, enabled=enabled)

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
        await self.close()
        try:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        except OSError as error:
            return Err(TransportError(f"{self.path} was not deleted: {error}. Close its sessions."))
        return Ok(None)

    async def close(self) -> Result[None, SdkError]:
        return await asyncio.to_thread(self.kv.attempt, self.kv.table.close)
