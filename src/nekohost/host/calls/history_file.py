"""The runs on disk. Its methods block, and are for one thread.

A row holds a batch of runs that are alike but for their times and arguments, since a row for each
would cost a fifth of what a call does. A quiet host's batches hold one run each.
"""

import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from enum import StrEnum
from heapq import nlargest
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Raw, Struct, msgpack, structs

from nekohost.host.calls.callers import Caller
from nekohost.host.calls.runs import ERASED_MESSAGE, Consent, Failure, Run, RunStatus
from nekohost.support import sqlite_files
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Category(StrEnum):
    """Each has room of its own, so that a flood in one pushes nothing out of another."""

    ANSWERED = "answered"
    REFUSED = "refused"
    ORDINARY = "ordinary"
    INTERNAL = "internal"
    """Between plugins, or from a panel to its plugin."""


KEPT_SECONDS = 90 * 24 * 3600
MAX_BYTES = {
    Category.ANSWERED: 16 * MIB,
    Category.REFUSED: 8 * MIB,
    Category.ORDINARY: 32 * MIB,
    Category.INTERNAL: 8 * MIB,
}
NO_ARGUMENTS = Raw(b"\x80")
_ROW_BYTES = 300
"""About what a row's other columns and its index entries take."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS batches (
    category TEXT, plugin_id TEXT, entry_id TEXT, caller TEXT, token TEXT, status TEXT,
    quotes_chat INTEGER, first_id TEXT, last_id TEXT, oldest REAL, newest REAL, size INTEGER,
    common BLOB, runs BLOB
);
CREATE INDEX IF NOT EXISTS by_time ON batches (newest);
CREATE INDEX IF NOT EXISTS by_category ON batches (category, newest, size);
CREATE INDEX IF NOT EXISTS by_plugin ON batches (plugin_id, newest);
CREATE INDEX IF NOT EXISTS by_id ON batches (last_id, first_id);
CREATE INDEX IF NOT EXISTS unfinished ON batches (status) WHERE status = 'running';
PRAGMA journal_size_limit = 4194304;
PRAGMA secure_delete = OFF; -- Some builds would write every expired page once more.
"""


class Item(Struct, array_like=True, gc=False):
    """What differs among the runs of a batch."""

    id: str
    created_at: float
    started_at: float | None
    finished_at: float | None
    args: Raw
    is_whole: bool
    """Whether `args` are all that it was given."""
    failure: Failure | None


class Common(Struct):
    plugin_id: str
    entry_id: str
    event_type: str
    caller: Caller
    acts_for: Caller | None
    consent: Consent | None


class Row(NamedTuple):
    category: Category
    plugin_id: str
    entry_id: str
    caller: str
    token: str | None
    status: RunStatus
    quotes_chat: bool
    first_id: str
    last_id: str
    oldest: float
    newest: float
    common: bytes
    runs: bytes

    @property
    def size(self) -> int:
        return len(self.common) + len(self.runs) + _ROW_BYTES


class RunFilter(Struct, frozen=True):
    """A field that is left empty matches every run."""

    plugin_id: str | None = None
    entry_id: str | None = None
    caller: str | None = None
    token: str | None = None
    statuses: Sequence[str] = ()
    categories: Sequence[Category] = tuple(Category)
    before: float | None = None
    limit: int = 100


decode_items = msgpack.Decoder(list[Item]).decode
_decode_common = msgpack.Decoder(Common).decode


class HistoryFile:
    """Its methods raise `HostError`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._sizes: Counter[str] = Counter()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def write(self, rows: list[Row]) -> None:
        """Rows of running runs take the place of those that were written before."""

        def write(db: sqlite3.Connection) -> None:
            with db:
                db.execute("DELETE FROM batches WHERE status = 'running'")
                db.executemany(
                    f"INSERT INTO batches (size, {', '.join(Row._fields)}) "
                    f"VALUES (?{', ?' * len(Row._fields)})",
                    [(row.size, *row) for row in rows],
                )
                sizes = self._sizes.copy()
                for row in rows:
                    sizes[row.category] += row.size * (row.status != "running")
                _trim(db, sizes)
            self._sizes = sizes

        if rows or self._path.exists():
            self._use(write)

    def search(self, wanted: RunFilter) -> list[Run]:
        """Finished runs, newest first."""
        before = wanted.before or float("inf")
        tests = ["status != 'running'", "oldest < ?"]
        values: list[Any] = [before]
        for column in ("plugin_id", "entry_id", "caller", "token"):
            if value := getattr(wanted, column):
                tests.append(f"{column} = ?")
                values.append(value)
        for column, choices in (("status", wanted.statuses), ("+category", wanted.categories)):
            if choices:  # The plus keeps SQLite to an index that is in order of time.
                tests.append(f"{column} IN ({', '.join('?' * len(choices))})")
                values += choices
        query = f"SELECT newest, status, common, runs FROM batches WHERE {' AND '.join(tests)}"

        def search(db: sqlite3.Connection) -> list[Run]:
            found: list[tuple[float, str, Item, RunStatus, bytes]] = []
            with closing(db.execute(f"{query} ORDER BY newest DESC", values)) as rows:
                for newest, status, common, runs in rows:
                    if len(found) >= wanted.limit:
                        found = nlargest(wanted.limit, found, key=lambda each: each[:2])
                        if newest < found[-1][0]:
                            break
                    items = (it for it in decode_items(runs) if it.created_at < before)
                    found += ((it.created_at, it.id, it, status, common) for it in items)
            found = nlargest(wanted.limit, found, key=lambda each: each[:2])
            return [_as_run(*each[2:]) for each in found]

        return self._use(search) if self._path.exists() else []

    def find(self, run_id: str) -> Run | None:
        def candidates(db: sqlite3.Connection) -> Iterator[Run]:
            query = "SELECT status, common, runs FROM batches WHERE last_id >= ? AND first_id <= ?"
            for status, common, runs in db.execute(query, [run_id, run_id]).fetchall():
                items = decode_items(runs) if status != "running" else ()
                yield from (_as_run(item, status, common) for item in items if item.id == run_id)

        return self._use(lambda db: next(candidates(db), None)) if self._path.exists() else None

    def erase_chat(self) -> None:
        """Drop the arguments and error messages of the runs that may quote the chat."""

        def erase(db: sqlite3.Connection) -> None:
            rows = db.execute("SELECT rowid, runs FROM batches WHERE quotes_chat").fetchall()
            with db:
                for rowid, runs in rows:
                    change = "UPDATE batches SET runs = ?, quotes_chat = 0 WHERE rowid = ?"
                    db.execute(change, [erased(runs), rowid])
            # The words would linger in free pages, and in the WAL.
            db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

        if self._path.exists():
            self._use(erase)

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T:
        try:
            try:
                return action(self._connection or self._open())
            except sqlite3.Error as error:
                if not sqlite_files.is_damaged(error):
                    raise
            self.close()
            aside = self._path.replace(self._path.with_suffix(".damaged"))
            sqlite_files.wal_of(self._path).unlink(missing_ok=True)
            logger.warning("The run history was damaged. It is now %s, and begins anew.", aside)
            return action(self._open())
        except (OSError, sqlite3.Error) as error:
            cause = sqlite_files.cause_of(error, self._path)
            message = f"The run history in {self._path} cannot be used: {cause}."
            raise HostError(Code.STORAGE_ERROR, message) from error

    def _open(self) -> sqlite3.Connection:
        db = sqlite_files.connect(self._path)
        try:
            db.executescript(_SCHEMA)
            with db:  # These were under way when a host was killed.
                db.execute("UPDATE batches SET status = 'failed' WHERE status = 'running'")
                totals = db.execute("SELECT category, sum(size) FROM batches GROUP BY category")
                self._sizes = Counter(dict(totals))
                _trim(db, self._sizes)
        except sqlite3.Error:
            db.close()
            raise
        self._connection = db
        return db


def erased(runs: bytes) -> bytes:
    items = decode_items(runs)
    for item in items:
        item.args, item.is_whole = NO_ARGUMENTS, False
        if item.failure:
            item.failure = Failure(item.failure.code, ERASED_MESSAGE, False)
    return msgpack.encode(items)


def _trim(db: sqlite3.Connection, sizes: Counter[str]) -> None:
    """Delete the oldest batches of each category, until it is within its size and age."""
    expiry = time.time() - KEPT_SECONDS
    query = "SELECT rowid, newest, size FROM batches WHERE category = ? AND status != 'running'"
    for category, limit in MAX_BYTES.items():
        expired = []
        with closing(db.execute(f"{query} ORDER BY newest", [category])) as rows:
            for rowid, newest, size in rows:
                if sizes[category] <= limit and newest >= expiry:
                    break
                sizes[category] -= size
                expired.append([rowid])
        db.executemany("DELETE FROM batches WHERE rowid = ?", expired)


def _as_run(item: Item, status: RunStatus, common: bytes) -> Run:
    run = Run(**structs.asdict(_decode_common(common)), id=item.id, status=status, is_saved=True)
    run.created_at, run.started_at, run.finished_at = structs.astuple(item)[1:4]
    run.encoded_args, run.has_secrets = bytes(item.args), not item.is_whole
    if item.finished_at is None:
        run.finished_at = item.started_at
        message = "The host ended while this ran, so it is not known how far it came."
        run.error = HostError(Code.CANCELED, message)
    elif item.failure:
        run.error = item.failure.error()
    run.updated_at = run.finished_at or run.created_at
    return run
