"""Copying one file whole while a plugin writes to it. A database comes with its WAL or journal."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, BinaryIO, NamedTuple

from nekohost.backup import locks
from nekohost.backup.folders import Folder
from nekohost.support.sizes import MIB

SQLITE_SUFFIXES = ("-wal", "-journal", "-shm")
_SQLITE_HEADER = b"SQLite format 3\0"
_LOCK_SECONDS = 5
_RETRY_SECONDS = 2
_JUST_EMPTIED_SECONDS = 0.1


class Copy(NamedTuple):
    content: IO[bytes]
    status: os.stat_result


class Snapshot(NamedTuple):
    copies: dict[str, Copy]
    is_database: bool
    is_whole: bool


class UnreadableError(Exception):
    """The fault is with the file that is being copied, and not with the place of the backup."""


@contextmanager
def snapshot(folder: Folder, name: str, scratch: Path) -> Iterator[Snapshot]:
    """Raises `FileNotFoundError` if it has gone."""
    deadline = time.monotonic() + _RETRY_SECONDS
    is_first = True
    while True:
        with ExitStack() as kept:
            taken = _Attempt(folder, scratch, kept).take(name)
            if taken.is_whole or (time.monotonic() > deadline and not is_first):
                yield taken
                return
        is_first = False
        time.sleep(0.002)


class _Attempt:
    def __init__(self, folder: Folder, scratch: Path, kept: ExitStack) -> None:
        self._folder, self._scratch, self._kept = folder, scratch, kept
        self._copies: dict[str, Copy] = {}

    def take(self, name: str) -> Snapshot:
        with _reading():
            file = self._folder.open(name)
        with file:
            with _reading():
                is_database = file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
            is_whole = self._database(name, file) if is_database else self._plain(name, file)
        return Snapshot(self._copies, is_database, is_whole)

    def _plain(self, name: str, file: BinaryIO) -> bool:
        """One that has only grown, as a log does, is whole too."""
        copy = self._copy(name, file)
        if copy.status.st_size == 0:  # It may be between being emptied and being written.
            return not 0 <= time.time() - copy.status.st_mtime < _JUST_EMPTIED_SECONDS
        is_full = copy.content.tell() == copy.status.st_size
        return is_full and (_is_unchanged(file, copy) or _begins_with(file, copy.content))

    def _database(self, name: str, file: BinaryIO) -> bool:
        with ExitStack() as opened:

            def beside(suffix: str) -> BinaryIO | None:
                with suppress(FileNotFoundError), _reading():
                    return opened.enter_context(self._folder.open(name + suffix))
                return None

            is_locked = locks.share(file, locks.DATABASE_READER, _LOCK_SECONDS)
            if index := beside("-shm"):
                is_locked &= locks.share(index, locks.WAL_READERS, _LOCK_SECONDS)
            copy = self._copy(name, file)
            is_quiet = True
            for suffix in ("-wal", "-journal"):
                if log := beside(suffix):
                    is_quiet &= _is_unchanged(log, self._copy(name + suffix, log))
            if is_locked:  # With no index to lock, a connection may have opened meanwhile.
                return bool(index) or not beside("-shm")
            return is_quiet and _is_unchanged(file, copy)  # As with `locking_mode=EXCLUSIVE`.

    def _copy(self, name: str, file: BinaryIO) -> Copy:
        content = self._kept.enter_context(SpooledTemporaryFile(16 * MIB, dir=str(self._scratch)))  # noqa: SIM115
        self._copies[name] = copy = Copy(content, os.fstat(file.fileno()))
        left = copy.status.st_size
        file.seek(0)
        while left:
            with _reading():
                chunk = file.read(min(left, MIB))
            if not chunk:
                break
            left -= content.write(chunk)
        return copy


def _is_unchanged(file: BinaryIO, copy: Copy) -> bool:
    now, before = os.fstat(file.fileno()), copy.status
    return (now.st_size, now.st_mtime_ns) == (before.st_size, before.st_mtime_ns)


def _begins_with(file: BinaryIO, content: IO[bytes]) -> bool:
    file.seek(0)
    content.seek(0)
    return all(file.read(len(chunk)) == chunk for chunk in iter(lambda: content.read(MIB), b""))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except OSError as error:
        raise UnreadableError(error.strerror) from error
