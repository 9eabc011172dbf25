"""Making a backup."""

import gzip
import os
import re
import stat
import tarfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO

import msgspec
import psutil

from nekohost.backup import contents
from nekohost.backup.contents import Manifest, Outcome
from nekohost.backup.folders import Folder, is_link
from nekohost.backup.reading import is_backup
from nekohost.backup.relocation import notes_on_what_is_outside
from nekohost.backup.snapshots import SQLITE_SUFFIXES, UnreadableError, snapshot
from nekohost.support.atomic_write import rename, sync_file
from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import delete_tree
from nekohost.support.folder_lock import refuse_half_restored
from nekohost.support.layout import Layout
from nekohost.support.sizes import MIB
from nekohost.support.version import __version__

_ATTEMPTS = 5
_QUICK_COMPRESSION = 1


def back_up(layout: Layout, file: Path) -> Outcome:
    """Write `file` whole, for its owner alone, or raise `HostError` and leave it as it was."""
    file = file.expanduser().resolve()
    try:
        _check(layout, file)
        with _scratch_beside(file) as scratch:
            for _ in range(_ATTEMPTS):
                before = _installed_state(layout)
                outcome = _write(layout, scratch / "backup", scratch)
                if _installed_state(layout) == before:
                    sync_file(scratch / "backup")
                    rename(scratch / "backup", file)
                    outcome.notes += notes_on_what_is_outside(layout)
                    return outcome
    except OSError as error:
        message = f"{file} cannot be written: {error.strerror}. No backup was made."
        raise HostError(Code.STORAGE_ERROR, message) from error
    message = "Plugins kept being installed or changed, so no backup was made. Try again."
    raise HostError(Code.CONFLICT, message)


def _check(layout: Layout, file: Path) -> None:
    if not layout.own.is_dir():
        message = f"{layout.root} is not a data folder of nekohost. Name one with --data."
        raise HostError(Code.NOT_FOUND, message)
    refuse_half_restored(layout)
    if contents.is_included(layout.root, file):
        message = f"{file} is inside the data folder, and would be lost with it."
        raise HostError(Code.VALIDATION_ERROR, f"{message} Choose another place.")
    if file.exists() and not (file.is_file() and (not file.stat().st_size or is_backup(file))):
        message = f"{file} exists, and is not an earlier backup. Choose another name."
        raise HostError(Code.CONFLICT, message)


@contextmanager
def _scratch_beside(file: Path) -> Iterator[Path]:
    """On Windows, it is this folder's mode that makes the file private."""
    for other in file.parent.glob(".nekohost-backup-*"):
        pid = re.fullmatch(r"\.nekohost-backup-(\d{1,9})", other.name)
        if pid and (int(pid[1]) == os.getpid() or not psutil.pid_exists(int(pid[1]))):
            delete_tree(other)  # A killed backup's.
    scratch = file.with_name(f".nekohost-backup-{os.getpid()}")
    scratch.mkdir(0o700)
    try:
        yield scratch
    finally:
        delete_tree(scratch)


def _installed_state(layout: Layout) -> dict[Path, int]:
    """It changes at each step of an install, which moves code, data and rights in turn."""
    state = {}
    with suppress(FileNotFoundError):
        paths = [layout.rights, *layout.installed.glob("*")]
        for path in [*paths, *layout.installations.glob("previous/*/*/*")]:
            with suppress(FileNotFoundError):
                state[path] = path.lstat().st_ino
    return state


def _write(layout: Layout, path: Path, scratch: Path) -> Outcome:
    with (
        open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
        gzip.GzipFile("", "wb", _QUICK_COMPRESSION, file) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        manifest = Manifest(contents.FORMAT, __version__, time.time(), str(layout.root))
        text = BytesIO(msgspec.json.format(msgspec.json.encode(manifest)))
        _add(archive, contents.MANIFEST, tarfile.REGTYPE, content=text)
        writer, root = _Writer(archive, layout.root, scratch), Folder(layout.root)
        tops = [it for it in root.names() if contents.is_included(layout.root, layout.root / it)]
        writer.add_all(root, "", tops)
        return writer.outcome


class _Writer:
    def __init__(self, archive: tarfile.TarFile, root: Path, scratch: Path) -> None:
        self.outcome = Outcome()
        self._archive, self._root, self._scratch = archive, root, scratch

    def add_all(self, folder: Folder, prefix: str, entries: list[str]) -> None:
        taken: set[str] = set()
        for entry in entries:  # In order, so a database comes before the files that go with it.
            name = prefix + entry
            if entry in taken or contents.is_left_out(name):
                continue
            try:
                if self._add_entry(folder, entry, name):
                    taken.update(entry + suffix for suffix in SQLITE_SUFFIXES)
            except FileNotFoundError:
                pass  # It has been deleted since the folder was listed.
            except UnreadableError as error:
                self.outcome.losses.append(f"{name}: {error}")

    def _add_entry(self, folder: Folder, entry: str, name: str) -> bool:
        """True if it is a database. A pipe, a socket or a device is passed over."""
        if (
            name.count("/") >= contents.MAX_DEPTH
            or len(os.fsencode(name)) > contents.MAX_NAME_BYTES
        ):
            raise UnreadableError("its path is too long")
        with ExitStack() as entered:
            follow = False
            try:
                if is_link(found := folder.status(entry)):
                    if not (follow := contents.may_be_users_link(name)):
                        self._add_link(name, folder.link_target(entry))
                        return False
                    found = folder.status(entry, follow=True)
                    self.outcome.notes.append(f"{name} is a link. What it leads to is included.")
                if stat.S_ISDIR(found.st_mode):
                    inner = entered.enter_context(folder.enter(entry, follow=follow))
                    entries = inner.names()
            except (PermissionError, FileNotFoundError) as error:
                if follow or isinstance(error, PermissionError):
                    raise UnreadableError(error.strerror) from error
                raise
            if stat.S_ISDIR(found.st_mode):
                _add(self._archive, contents.DATA + name, tarfile.DIRTYPE, found)
                self.add_all(inner, f"{name}/", entries)
                return False
        if _is_hollow(found):
            raise UnreadableError(f"it claims {found.st_size:,} bytes, and holds next to none")
        return stat.S_ISREG(found.st_mode) and self._add_file(folder, entry, name, follow)

    def _add_file(self, folder: Folder, entry: str, name: str, follow: bool) -> bool:
        if follow:  # A database's WAL lies beside the real file.
            real = (folder.path / entry).resolve()
            folder, entry = Folder(real.parent), real.name
        with snapshot(folder, entry, self._scratch) as taken:
            if not taken.is_whole:
                self.outcome.losses.append(f"{name}: it kept changing, so its copy may be torn")
            for own_name, (content, status) in taken.copies.items():
                full_name = contents.DATA + name + own_name.removeprefix(entry)
                _add(self._archive, full_name, tarfile.REGTYPE, status, content)
                self.outcome.files += 1
            return taken.is_database

    def _add_link(self, name: str, target: str) -> None:
        beside = (self._root / name).parent
        with suppress(ValueError):  # It leads to another drive.
            relative = Path(os.path.relpath(beside / target, beside)).as_posix()
            if contents.is_harmless_link(name, relative):
                _add(self._archive, contents.DATA + name, tarfile.SYMTYPE, target=relative)
                return
        self.outcome.notes.append(f"{name} is left out: it is a link to {target}.")


def _is_hollow(found: os.stat_result) -> bool:
    """A plugin can make a sparse file of a terabyte at no cost, and no backup would ever end."""
    held = getattr(found, "st_blocks", found.st_size) * 512
    return found.st_size > max(1024 * MIB, 1000 * held)


def _add(
    archive: tarfile.TarFile,
    name: str,
    kind: bytes,
    status: os.stat_result | None = None,
    content: IO[bytes] | None = None,
    target: str = "",
) -> None:
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    member.mode = status.st_mode & 0o777 if status else 0o600
    member.mtime = int(status.st_mtime if status else time.time())
    if content:
        member.size = content.seek(0, os.SEEK_END)
        content.seek(0)
    archive.addfile(member, content)
