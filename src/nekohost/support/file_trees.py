"""Walking, copying, syncing and deleting whole folders."""

import os
import shutil
import stat
import sys
from collections.abc import Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from nekohost.support.atomic_write import sync_folder

_SYNCS_AT_ONCE = 16
"""A file system serves syncs that overlap with one write of its journal."""


def walk(folder: Path, skip: Container[str] = (), prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Folders, files and links, by their names in `folder`, less those that `skip` names.

    A socket or a pipe is left out: it means nothing once its process has ended.
    """
    for entry in list(os.scandir(folder)):
        name = prefix + entry.name
        if name not in skip and (entry.is_symlink() or entry.is_file() or entry.is_dir()):
            yield name, Path(entry)
            if entry.is_dir(follow_symlinks=False):
                yield from walk(Path(entry), skip, f"{name}/")


def is_real_folder(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def copy_tree(source: Path, target: Path, skip: Container[str] = ()) -> None:
    """Copy what `walk` finds, with its permissions. A missing `source` counts as empty."""
    target.mkdir()
    for name, path in walk(source, skip) if source.exists() else ():
        if is_real_folder(path):
            (target / name).mkdir(stat.S_IMODE(path.stat().st_mode) | stat.S_IRWXU)
        else:
            shutil.copy2(path, target / name, follow_symlinks=False)


def sync_tree(folder: Path) -> None:
    """Put `folder` and all that it holds on the disk, if it exists."""

    def sync(path: Path) -> None:
        if not path.is_symlink():
            (sync_folder if path.is_dir() else _sync_file)(path)

    if folder.exists():
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
            list(threads.map(sync, [folder.parent, folder, *(path for _, path in walk(folder))]))


def _sync_file(path: Path) -> None:
    # Windows syncs only a file that is open for writing, and so none that is read-only.
    with suppress(PermissionError), path.open("r+b" if sys.platform == "win32" else "rb") as file:
        os.fsync(file.fileno())


def delete_tree(folder: Path) -> None:
    """Delete as much of `folder` as can be deleted, read-only files and folders included."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not folder.is_symlink():  # noqa: PTH112 - this one never raises
        _unlock(folder)
        for parent, folders, files in os.walk(folder):
            # Only Windows goes by the file's own mode, which its hard links share.
            for name in folders + files if sys.platform == "win32" else folders:
                _unlock(Path(parent, name))
        shutil.rmtree(folder, ignore_errors=True)


def _unlock(path: Path) -> None:
    with suppress(OSError):
        if not path.is_symlink():
            path.chmod(stat.S_IRWXU)
