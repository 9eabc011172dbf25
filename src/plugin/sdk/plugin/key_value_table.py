"""A table of keys and values in SQLite, in the format that N.E.K.O writes."""

import sqlite3
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from nekohost.support.sqlite_files import BUSY_SECONDS, connect, is_busy
from nekohost.wire.surrogates import well_formed
from nekohost.wire.values import (
    UNENCODABLE,
    check_nesting,
    from_msgpack,
    from_own_json,
    to_json,
    to_msgpack,
)
from plugin.sdk.plugin.errors import ValidationError
from plugin.sdk.plugin.open_files import open_files
from plugin.sdk.plugin.write_queue import Changes, WriteQueue

_MISSING: Any = object()
_ROWS_PER_STATEMENT = 64
_SMALL_BYTES = 4096


class KeyValueTable:
    """Values are JSON data, kept as MessagePack. Any thread may use it.

    A read takes less time than a hop to a thread, so it runs in place. It has a connection of its
    own, and so waits neither for a sync nor for a session's transaction.
    """

    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self._name = name
        self._select = f"SELECT value FROM {name} WHERE key = ?"
        self._reading = threading.Lock()
        self._reader: sqlite3.Connection | None = None
        self._is_created = False
        self._writer = _Writer(path, name)
        self.writes = WriteQueue(self._writer.commit, self._writer.try_commit)
        open_files.add_table(self)

    def get(self, key: str, default: Any = None) -> Any:
        blob = self._blob(key)
        return default if blob is None else _decode(blob, default)

    def exists(self, key: str) -> bool:
        return self.get(key, _MISSING) is not _MISSING

    def has_row(self, key: str) -> bool:
        """Unlike `exists`, it counts a value that cannot be read."""
        return self._blob(key) is not None

    def keys(self, prefix: str = "") -> list[str]:
        pending = self.writes.pending.copy()
        # Every key with the prefix sorts below the prefix followed by the last code point.
        query = f"SELECT key FROM {self._name} WHERE key BETWEEN ? AND ? ORDER BY key"
        rows = self._read(query, prefix, f"{prefix}\U0010ffff")
        added = [key for key, blob in pending.items() if blob and key.startswith(prefix)]
        return sorted([key for (key,) in rows if key not in pending] + added)

    def count(self) -> int:
        if self.writes.pending:
            return len(self.keys())
        return sum(count for (count,) in self._read(f"SELECT count(*) FROM {self._name}"))

    def dump(self) -> dict[str, Any]:
        pending = self.writes.pending.copy()
        blobs = dict(self._read(f"SELECT key, value FROM {self._name} ORDER BY key")) | pending
        values = ((key, _decode(blob, _MISSING)) for key, blob in sorted(blobs.items()) if blob)
        return {key: value for key, value in values if value is not _MISSING}

    def close(self) -> None:
        """Commit what is waiting, and release the file. The next use opens it again."""
        with self.writes.committing:
            self.writes.flush()
            with self._reading:
                if self._reader:
                    self._reader.close()
                self._reader, self._is_created = None, False
            self._writer.close()

    def _blob(self, key: str) -> bytes | None:
        pending = self.writes.pending
        if _checked(key) in pending:
            return pending[key]
        rows = self._read(self._select, key)
        return rows[0][0] if rows else None

    def _read(self, query: str, *parameters: object) -> list[Any]:
        with self._reading:
            if self._reader is None:
                if not self.path.exists():
                    return []
                self._reader = sqlite3.connect(
                    self.path, timeout=BUSY_SECONDS, check_same_thread=False
                )
            if not self._is_created:
                lookup = "SELECT 1 FROM sqlite_master WHERE name = ?"
                if not self._reader.execute(lookup, [self._name]).fetchall():
                    return []
                self._is_created = True
            return self._reader.execute(query, parameters).fetchall()


class _Writer:
    """The connection that commits. The first write makes the file and the table."""

    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self._name = name
        self._connection: sqlite3.Connection | None = None
        self._busy_seconds = BUSY_SECONDS

    def commit(self, changes: Changes, busy_seconds: int = BUSY_SECONDS) -> None:
        try:
            connection = self._connection or self._open()
            if busy_seconds != self._busy_seconds:
                connection.execute(f"PRAGMA busy_timeout = {busy_seconds * 1000}")
                self._busy_seconds = busy_seconds
            self._apply(connection, changes)
        except sqlite3.Error as error:
            if is_busy(error):
                raise TimeoutError(str(error)) from error
            raise

    def try_commit(self, changes: Changes) -> bool:
        """One small row, if nothing has locked the file. A failure comes up again in `commit`."""
        if self._connection and len(changes) == 1:
            (blob,) = changes.values()
            if blob and len(blob) <= _SMALL_BYTES:
                with suppress(sqlite3.Error, TimeoutError):
                    self.commit(changes, busy_seconds=0)
                    return True
        return False

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _apply(self, connection: sqlite3.Connection, changes: Changes) -> None:
        statements = self._statements(changes)
        if len(statements) == 1:
            connection.execute(*statements[0])
            return
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            for statement in statements:
                connection.execute(*statement)

    def _statements(self, changes: Changes) -> list[tuple[str, list[object]]]:
        """Rows share a statement, since after each this thread has to wait for the GIL."""
        written: list[object] = []
        deleted: list[object] = []
        for key, blob in changes.items():
            if blob is None:
                deleted.append(key)
            else:
                written += (key, blob)
        statements = []
        for start in range(0, len(written), 2 * _ROWS_PER_STATEMENT):
            pairs = written[start : start + 2 * _ROWS_PER_STATEMENT]
            statements.append((_upsert(self._name, len(pairs) // 2), [time.time(), *pairs]))
        for start in range(0, len(deleted), _ROWS_PER_STATEMENT):
            keys = deleted[start : start + _ROWS_PER_STATEMENT]
            marks = ", ".join("?" * len(keys))
            statements.append((f"DELETE FROM {self._name} WHERE key IN ({marks})", keys))
        return statements

    def _open(self) -> sqlite3.Connection:
        connection = connect(self._path)
        connection.isolation_level = None
        try:
            connection.execute(
                f"CREATE TABLE IF NOT EXISTS {self._name} (key TEXT PRIMARY KEY, "
                "value BLOB NOT NULL, created_at REAL NOT NULL, updated_at REAL NOT NULL)"
            )
        except sqlite3.Error:
            connection.close()
            raise
        self._connection, self._busy_seconds = connection, BUSY_SECONDS
        return connection


@lru_cache
def _upsert(table: str, rows: int) -> str:
    """Its parameters are the time, and then each row's key and value."""
    values = ", ".join(["(?1, ?1, ?, ?)"] * rows)
    return (
        f"INSERT INTO {table} (created_at, updated_at, key, value) VALUES {values} "
        "ON CONFLICT (key) DO UPDATE SET value = excluded.value, updated_at = excluded.updated_at"
    )


def assignment(key: str, value: Any) -> Changes:
    """The change that sets a key. Raises `ValidationError` unless the value is JSON data."""
    _checked(key).encode()  # A key that is no valid text must not reach a reader of `pending`.
    try:
        # Whatever is not JSON data comes back from the round trip as something else.
        copy = from_own_json(to_json(value))
        if copy == value or copy == well_formed(value):
            encoded = to_msgpack(value)
            check_nesting(value, len(encoded))
            return {key: encoded}
        reason = "it would not read back the same"
    except UNENCODABLE as error:
        reason = str(error)
    raise ValidationError(
        f"The value for {key!r} was not saved: {reason}. Use only dicts with string keys, "
        "lists, strings, finite numbers, booleans and None."
    )


def _checked(key: object) -> str:
    if not isinstance(key, str) or not key:
        raise ValidationError(f"A key must be a non-empty string, not {key!r}.")
    return key


def _decode(blob: bytes, default: Any) -> Any:
    """A stored value that is not JSON-like reads as missing."""
    try:
        value = from_msgpack(blob)
        return value if [msgspec.to_builtins(value, str_keys=True)] == [value] else default
    except UNENCODABLE:
        return default
