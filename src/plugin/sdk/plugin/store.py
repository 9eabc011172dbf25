"""Key-value storage in SQLite, in the format that N.E.K.O writes."""

import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from nekohost.wire.values import (
    UNENCODABLE,
    check_nesting,
    from_json,
    from_msgpack,
    to_json,
    to_msgpack,
)
from plugin.sdk.plugin.errors import SdkError, TransportError, ValidationError
from plugin.sdk.plugin.results import Err, Ok, Result

T = TypeVar("T")

BUSY_SECONDS = 10
_MISSING: Any = object()
_switching_to_wal = threading.Lock()  # SQLite does not wait when two connections switch at once.


def connect(path: Path, *, autocommit: bool = False) -> sqlite3.Connection:
    """Open a database for any thread. What it commits survives the death of the process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
    if autocommit:
        connection.isolation_level = None
    try:
        with _switching_to_wal:
            connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON"
            )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


class KeyValueTable:
    """The blocking operations on one table. Values are JSON data, kept as MessagePack."""

    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._name = name
        self._connection: sqlite3.Connection | None = None
        self._select = f"SELECT value FROM {name} WHERE key = ?"
        self._upsert = (
            f"INSERT INTO {name} (key, value, created_at, updated_at) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (key) DO UPDATE SET value = excluded.value, "
            "updated_at = excluded.updated_at"
        )

    def get(self, key: str, default: Any = None) -> Any:
        row = self._execute(self._select, _checked(key)).fetchone()
        return default if row is None else _decode(row[0], default)

    def set(self, key: str, value: Any) -> None:
        now = time.time()
        self._execute(self._upsert, _checked(key), _encode(key, value), now, now)

    def delete(self, key: str) -> bool:
        return self._execute(f"DELETE FROM {self._name} WHERE key = ?", _checked(key)).rowcount > 0

    def exists(self, key: str) -> bool:
        return self.get(key, _MISSING) is not _MISSING

    def keys(self, prefix: str) -> list[str]:
        # Every key with the prefix sorts below the prefix followed by the last code point.
        query = f"SELECT key FROM {self._name} WHERE key BETWEEN ? AND ? ORDER BY key"
        return [key for (key,) in self._execute(query, prefix, f"{prefix}\U0010ffff")]

    def clear(self) -> int:
        return self._execute(f"DELETE FROM {self._name}").rowcount

    def count(self) -> int:
        return int(self._execute(f"SELECT count(*) FROM {self._name}").fetchone()[0])

    def dump(self) -> dict[str, Any]:
        rows = self._execute(f"SELECT key, value FROM {self._name} ORDER BY key")
        return {k: value for k, blob in rows if (value := _decode(blob, _MISSING)) is not _MISSING}

    def close(self) -> None:
        with self.lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _execute(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        if self._connection is None:
            connection = connect(self.path, autocommit=True)
            connection.execute(
                f"CREATE TABLE IF NOT EXISTS {self._name} (key TEXT PRIMARY KEY, "
                "value BLOB NOT NULL, created_at REAL NOT NULL, updated_at REAL NOT NULL)"
            )
            self._connection = connection
        return self._connection.execute(statement, parameters)


class KeyValueStore:
    """A table as plugins use it: every method gives a `Result`."""

    def __init__(self, table: KeyValueTable, *, enabled: bool, switch: str) -> None:
        self.table = table
        self.enabled = enabled
        self._switch = switch

    async def get(self, key: str, default: Any = None) -> Result[Any, SdkError]:
        return await self._run(default, self.table.get, key, default)

    async def set(self, key: str, value: Any) -> Result[None, SdkError]:
        return await self._run(_MISSING, self.table.set, key, value)

    async def delete(self, key: str) -> Result[bool, SdkError]:
        return await self._run(_MISSING, self.table.delete, key)

    async def exists(self, key: str) -> Result[bool, SdkError]:
        return await self._run(False, self.table.exists, key)

    async def keys(self, prefix: str = "") -> Result[list[str], SdkError]:
        return await self._run([], self.table.keys, prefix)

    async def clear(self) -> Result[int, SdkError]:
        """Remove every key, and give how many there were."""
        return await self._run(_MISSING, self.table.clear)

    async def count(self) -> Result[int, SdkError]:
        return await self._run(0, self.table.count)

    def attempt(self, operation: Callable[..., T], *args: Any) -> Result[T, SdkError]:
        """Run one of the table's operations here and now."""
        try:
            with self.table.lock:
                return Ok(operation(*args))
        except ValidationError as error:
            return Err(error)
        except UnicodeEncodeError as error:
            return Err(ValidationError(f"The key is not valid text: {error}."))
        except (sqlite3.Error, OSError) as error:
            return Err(unusable(self.table.path, error))

    async def _run(
        self, if_disabled: Any, operation: Callable[..., T], *args: Any
    ) -> Result[T, SdkError]:
        if not self.enabled:
            return Err(switched_off(self._switch)) if if_disabled is _MISSING else Ok(if_disabled)
        return self.attempt(operation, *args)


class PluginStore(KeyValueStore):
    """`self.store`. A statement takes less time than a hop to a thread, so it runs in place."""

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
        return await self._run({}, self.table.dump)

    async def close(self) -> Result[None, SdkError]:
        """Release the file. The next use opens it again."""
        return self.attempt(self.table.close)


def unusable(path: Path, error: Exception) -> TransportError:
    return TransportError(f"{path} cannot be used: {error}.")


def switched_off(table: str) -> TransportError:
    return TransportError(
        f"Nothing was saved: [{table}] is off. Set {table}.enabled = true in plugin.toml."
    )


def _checked(key: object) -> str:
    if not isinstance(key, str) or not key:
        raise ValidationError(f"A key must be a non-empty string, not {key!r}.")
    return key


def _encode(key: str, value: Any) -> bytes:
    try:
        # Whatever is not JSON data comes back from the round trip as something else.
        if from_json(to_json(value)) == value:
            encoded = to_msgpack(value)
            check_nesting(value, len(encoded))
            return encoded
        reason = "it would not read back the same"
    except UNENCODABLE as error:
        reason = str(error)
    raise ValidationError(
        f"The value for {key!r} was not saved: {reason}. Use only dicts with string keys, "
        "lists, strings, finite numbers, booleans and None."
    )


def _decode(blob: bytes, default: Any) -> Any:
    """A stored value that is not JSON-like reads as missing."""
    try:
        value = from_msgpack(blob)
        return value if [msgspec.to_builtins(value, str_keys=True)] == [value] else default
    except UNENCODABLE:
        return default
