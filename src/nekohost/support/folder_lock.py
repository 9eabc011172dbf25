"""Keeping a second host out of a data folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout


@contextmanager
def lock_folder(layout: Layout) -> Iterator[None]:
    """SQLite's lock works on every platform, and the system releases it when its holder dies."""
    try:
        layout.own.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The timeout outlasts a look by `is_locked`.
        connection = sqlite3.connect(layout.lock, timeout=0.2, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        message = f"The data folder {layout.root} cannot be used: {error}. Choose one with --data."
        raise HostError(Code.STORAGE_ERROR, message) from error
    with closing(connection):
        try:
            connection.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            message = f"Another host is using {layout.root}. Stop it, or choose another --data."
            raise HostError(Code.CONFLICT, message) from error
        layout.address.unlink(missing_ok=True)  # A killed host's.
        yield


def is_locked(layout: Layout) -> bool:
    if not layout.lock.exists():
        return False
    with closing(sqlite3.connect(layout.lock, timeout=0)) as connection:
        try:
            connection.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            return True
    return False
