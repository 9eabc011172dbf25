"""SQLite files that keep what they commit. These functions block.

A commit is appended to the write-ahead log (WAL), the file NAME-wal beside the database. A
checkpoint copies it into the database itself, and the last connection to close removes the WAL.
"""

import os
import sqlite3
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from nekohost.support.atomic_write import make_folder
from nekohost.support.sizes import MIB

BUSY_SECONDS = 10
WAL_SUFFIX = "-wal"

_switching_to_wal = threading.Lock()  # SQLite does not wait when two connections switch at once.


def connect(path: Path) -> sqlite3.Connection:
    """Open a database for any thread. Each commit is on the disk when it returns."""
    make_folder(path.parent)
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
    try:
        connection.executescript("PRAGMA synchronous=FULL; PRAGMA fullfsync=ON")
        with _switching_to_wal:
            connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def wal_of(path: Path) -> Path:
    return path.with_name(path.name + WAL_SUFFIX)


def checkpoint(path: Path) -> None:
    """Copy the WAL into the database, as far as other connections allow. It waits for none."""
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        connection.executescript("PRAGMA fullfsync=ON; PRAGMA wal_checkpoint(PASSIVE)")


def checkpoint_folder(folder: Path, others: Iterable[Path] = ()) -> list[str]:
    """Make each database under `folder`, and each of `others`, whole without its WAL.

    Returns a warning for each where that failed. Its WAL then stays, so nothing is lost.
    """
    found = (
        Path(parent, name.removesuffix(WAL_SUFFIX))
        for parent, _, names in os.walk(folder)
        for name in names
        if name.endswith(WAL_SUFFIX)
    )
    warnings = []
    for path in {*(each for each in found if not each.is_symlink()), *others}:
        try:
            if path.is_file() and wal_of(path).is_file():
                # In WAL mode there is none. A forged one can name any file for SQLite to delete.
                if os.path.lexists(f"{path}-journal"):
                    raise OSError("a -journal file lies beside it")
                checkpoint(path)
        except (OSError, sqlite3.Error) as error:
            warnings.append(f"{path} is whole only with its -wal file: {cause_of(error, path)}.")
    return warnings


def is_damaged(error: Exception) -> bool:
    return _code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_busy(error: Exception) -> bool:
    return _code_of(error) == sqlite3.SQLITE_BUSY


def cause_of(error: Exception, path: Path) -> str:
    """SQLite reports a full disk in several ways, and most of them do not say so."""
    import shutil  # Slow to import, and needed only after a failure.

    if _code_of(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        with suppress(OSError):
            if shutil.disk_usage(path.parent).free < MIB:
                return "the disk is full"
    return str(error)


def _code_of(error: Exception) -> int:
    """The primary result code, which is the low byte of the extended one."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
