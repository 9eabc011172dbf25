"""Key-value storage as plugins use it: every method gives a `Result`."""

import asyncio
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from nekohost.support.sqlite_files import cause_of
from plugin.sdk.plugin.errors import SdkError, TransportError, ValidationError
from plugin.sdk.plugin.key_value_table import KeyValueTable, assignment
from plugin.sdk.plugin.results import Err, Ok, Result

T = TypeVar("T")

_FAILURES = (ValidationError, UnicodeEncodeError, sqlite3.Error, OSError)


class KeyValueStore:
    """A write is seen by every read that follows it, and returns when it is on the disk.

    No method yields to other tasks before it has read or written, so nothing can come between a
    `get` and the `set` that follows it.
    """

    def __init__(self, table: KeyValueTable, *, enabled: bool, switch: str) -> None:
        self.table = table
        self.enabled = enabled
        self._switch = switch

    async def get(self, key: str, default: Any = None) -> Result[Any, SdkError]:
        return self.attempt(self.table.get, key, default) if self.enabled else Ok(default)

    async def exists(self, key: str) -> Result[bool, SdkError]:
        return self.attempt(self.table.exists, key) if self.enabled else Ok(False)

    async def keys(self, prefix: str = "") -> Result[list[str], SdkError]:
        return self.attempt(self.table.keys, prefix) if self.enabled else Ok([])

    async def count(self) -> Result[int, SdkError]:
        return self.attempt(self.table.count) if self.enabled else Ok(0)

    async def set(self, key: str, value: Any) -> Result[None, SdkError]:
        if not self.enabled:
            return Err(switched_off(self._switch))
        try:
            await self.table.writes.write(assignment(key, value))
        except _FAILURES as error:
            return self._failure(error)
        return Ok(None)

    async def delete(self, key: str) -> Result[bool, SdkError]:
        """Give whether the key was there."""
        if not self.enabled:
            return Err(switched_off(self._switch))
        try:
            existed = self.table.has_row(key)
            await self.table.writes.write({key: None})
        except _FAILURES as error:
            return self._failure(error)
        return Ok(existed)

    async def clear(self) -> Result[int, SdkError]:
        """Remove every key, and give how many there were."""
        if not self.enabled:
            return Err(switched_off(self._switch))
        try:
            # A key whose deletion is pending counts too, as that deletion may yet fail.
            pending, keys = self.table.writes.pending.copy(), self.table.keys()
            await self.table.writes.write(dict.fromkeys([*pending, *keys]))
        except _FAILURES as error:
            return self._failure(error)
        return Ok(len(keys))

    def attempt(self, operation: Callable[..., T], *args: Any) -> Result[T, SdkError]:
        """Run one of the table's operations here and now."""
        try:
            return Ok(operation(*args))
        except _FAILURES as error:
            return self._failure(error)

    def _failure(self, error: Exception) -> Err[SdkError]:
        if isinstance(error, ValidationError):
            return Err(error)
        if isinstance(error, UnicodeEncodeError):
            return Err(ValidationError(f"The key is not valid text: {error}."))
        return Err(unusable(self.table.path, error))


class PluginStore(KeyValueStore):
    """`self.store`."""

    def __init__(
        self,
        *,
        plugin_id: str,
        plugin_dir: Path,
        logger: object = None,
        enabled: bool = False,
        db_name: str = "store.db",
    ) -> None:
        table = KeyValueTable(Path(plugin_dir) / db_name, "kv_store")
        super().__init__(table, enabled=enabled, switch="plugin.store")
        self.plugin_id = plugin_id
        self.logger = logger

    async def dump(self) -> Result[dict[str, Any], SdkError]:
        return self.attempt(self.table.dump) if self.enabled else Ok({})

    async def close(self) -> Result[None, SdkError]:
        """Release the file. The next use opens it again."""
        return await asyncio.to_thread(self.attempt, self.table.close)


def unusable(path: Path, error: Exception) -> TransportError:
    return TransportError(f"{path} cannot be used: {cause_of(error, path)}.")


def switched_off(table: str) -> TransportError:
    return TransportError(
        f"Nothing was saved: [{table}] is off. Set {table}.enabled = true in plugin.toml."
    )
