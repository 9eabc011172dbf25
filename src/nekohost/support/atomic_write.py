"""Changing files so that a crash or a power cut leaves the old state or the new, never a mixture.

When one of these functions returns, its change is on the disk. They block until then.
"""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

if sys.platform == "darwin":
    import fcntl

_RENAME_PATIENCE_SECONDS = 10 if sys.platform == "win32" else 0
# What a network or shared file system answers, or a folder that may be written but not listed.
_CANNOT_SYNC_FOLDER = (errno.EINVAL, errno.ENOTSUP, errno.EBADF, errno.EACCES)


def replace_file(path: Path, content: bytes) -> None:
    """Write `path`, readable by this user alone, and the folders above it."""
    import tempfile  # With `shutil` and its archivers, a tenth of the SDK's import.

    path = path.resolve()  # Write through a link instead of replacing it.
    make_folder(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            _sync(descriptor)
        rename(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def rename(source: Path, target: Path) -> None:
    """Move a file or a folder. A file replaces the one at `target`."""
    deadline = time.monotonic() + _RENAME_PATIENCE_SECONDS
    while True:
        try:
            source.replace(target)
            break
        except PermissionError:
            # Windows refuses while anyone, a virus scanner for one, has either open. That passes.
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
    sync_folder(target.parent)
    if source.parent != target.parent:
        sync_folder(source.parent)


def make_folder(path: Path, mode: int = 0o777) -> None:
    """Make a folder and those above it, if they are missing. `mode` is for the last alone."""
    if not path.is_dir() and path != path.parent:
        make_folder(path.parent)
        path.mkdir(mode, exist_ok=True)
        sync_folder(path.parent)


def sync_file(path: Path) -> None:
    """Put on the disk what has been written to a file, by whomever."""
    with path.open("rb+", buffering=0) as file:  # Windows syncs only what is open for writing.
        _sync(file.fileno())


def sync_folder(path: Path) -> None:
    """Put the names in a folder on the disk. It does nothing where the system cannot."""
    if sys.platform == "win32":
        return
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC_FOLDER:
            raise


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        # There, fsync leaves the data in the drive's cache. Not every file system offers more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
