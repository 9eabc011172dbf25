"""Keeping a second host out of a data folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from nekohost.support.atomic_write import make_folder
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.sqlite_files import cause_of, is_busy


@contextmanager
def lock_folder(layout: Layout, *, to_restore: bool = False) -> Iterator[None]:
    """SQLite's lock works on every platform, and the system releases it when its holder dies."""
    try:
        _make_private(layout)
        connection = _lock(layout.lock)
    except (OSError, sqlite3.Error) as error:
        if is_busy(error):
            message = f"Another host is using {layout.root}. Stop it, or choose another --data."
            raise HostError(Code.CONFLICT, message) from error
        message = f"The data folder {layout.root} cannot be used: {cause_of(error, layout.lock)}."
        remedy = "Choose one with --data."
        if layout.lock.is_dir():
            remedy = f"Delete the folder {layout.lock}, which should be a file."
        raise HostError(Code.STORAGE_ERROR, f"{message} {remedy}") from error
    with closing(connection):
        if not to_restore:
            refuse_half_restored(layout)
        layout.address.unlink(missing_ok=True)  # A killed host's.
        yield


def refuse_half_restored(layout: Layout) -> None:
    if layout.restoring.exists():
        message = f"A restore into {layout.root} has not finished. If it was cut short, repeat it."
        raise HostError(Code.STORAGE_ERROR, message)


def is_locked(layout: Layout) -> bool:
    if not layout.lock.exists():
        return False
    try:
        with closing(sqlite3.connect(layout.lock, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return is_busy(error)  # SQLite asks for the lock before it reads, so damage hides none.
    return False


def _make_private(layout: Layout) -> None:
    """Close the folders to other users of the machine, also those that an earlier run left open.

    A root that holds anything else, such as a home folder, is not nekohost's to close.
    """
    folders = [layout.own, layout.storage, layout.logs.parent, layout.installations]
    for folder in folders:
        make_folder(folder, mode=0o700)
    is_ours = set(layout.root.iterdir()) <= set(folders)
    for folder in [*folders, layout.root] if is_ours else folders:
        if folder.stat().st_mode & 0o077:
            with suppress(PermissionError):  # It is another user's, who has chosen to share it.
                folder.chmod(0o700)


def _lock(path: Path) -> sqlite3.Connection:
    # A sound lock file is empty. It is mended in place: a new one could be locked a second time.
    if path.is_file() and path.stat().st_size:
        os.truncate(path, 0)
    # The timeout outlasts a look by `is_locked`.
    connection = sqlite3.connect(path, timeout=0.2, isolation_level=None)
    try:
        connection.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
