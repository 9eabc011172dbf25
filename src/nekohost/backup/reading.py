"""Restoring a backup, which may be cut short, damaged or made by someone else."""

import gzip
import os
import re
import shutil
import sys
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, takewhile
from pathlib import Path

import msgspec

from nekohost.backup import contents
from nekohost.backup.contents import Manifest, Outcome
from nekohost.backup.relocation import notes_on_what_is_outside, relocate
from nekohost.support.atomic_write import rename, replace_file, sync_folder
from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import delete_tree, is_real_folder, sync_tree
from nekohost.support.folder_lock import lock_folder
from nekohost.support.layout import Layout
from nekohost.support.sizes import MIB

_MAX_READ_BYTES = MIB // 2
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError)
_NOT_ON_WINDOWS = re.compile(
    r'[\\:*?"<>|\x00-\x1f]|[. ](/|$)|(^|/)(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|/|$)', re.IGNORECASE
)


class _Unzipped(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        """tarfile reads a header however long it claims to be: whole, or a MiB at a time."""
        if size is None or not 0 <= size <= _MAX_READ_BYTES:
            raise tarfile.ReadError("it has an oversized header")
        return super().read(size)


def is_backup(file: Path) -> bool:
    with suppress(HostError), _opened(file):
        return True
    return False


def restore(layout: Layout, file: Path) -> Outcome:
    """Fill an empty data folder, or raise `HostError` and leave nothing."""
    try:
        _require_empty(layout)
        with _filling(layout) as staged:
            with _opened(file.expanduser()) as (archive, manifest):
                outcome = _unpack(archive, staged)
            relocate(staged, manifest.root, layout.root)
    except OSError as error:
        message = f"{file} cannot be restored into {layout.root}: {error.strerror}."
        raise HostError(Code.STORAGE_ERROR, f"{message} Nothing was restored.") from error
    outcome.notes += notes_on_what_is_outside(layout)
    return outcome


@contextmanager
def _opened(file: Path) -> Iterator[tuple[tarfile.TarFile, Manifest]]:
    if not file.is_file():
        raise HostError(Code.NOT_FOUND, f"There is no file {file}.")
    try:
        with _Unzipped(file) as unzipped, tarfile.open(fileobj=unzipped, mode="r:") as archive:
            first = archive.next()
            if not (first and first.name == contents.MANIFEST and first.isreg()):
                raise tarfile.ReadError(f"it does not begin with {contents.MANIFEST}")
            manifest = msgspec.json.decode(unzipped.read(first.size), type=Manifest)
            if manifest.format != contents.FORMAT:
                message = f"{file} was made by nekohost {manifest.version[:32]!r}. Upgrade to it."
                raise HostError(Code.INVALID_FILE, message)
            yield archive, manifest
    except (*_DAMAGE, msgspec.DecodeError) as error:
        cause = "it is cut short" if isinstance(error, EOFError) else error
        message = f"{file} is not a sound backup of nekohost: {cause}. Nothing was restored."
        raise HostError(Code.INVALID_FILE, message) from error


def _require_empty(layout: Layout) -> None:
    """What a command such as `list` leaves in a new data folder does not count."""
    was_cut_short = layout.restoring.exists()
    for entry in _entries(layout) if layout.root.exists() else ():
        is_own = contents.OWN_FOLDERS.fullmatch(entry.name)
        if not (is_own and (was_cut_short or _holds_nothing(entry, layout))):
            message = f"{layout.root} is not empty: it has {entry.name}."
            raise HostError(Code.CONFLICT, f"{message} Move it away, or choose another --data.")


def _holds_nothing(path: Path, layout: Layout) -> bool:
    if is_real_folder(path):
        return all(_holds_nothing(each, layout) for each in path.iterdir())
    return path == layout.lock


def _entries(layout: Layout) -> list[Path]:
    return [each for each in layout.root.iterdir() if each.name != "lost+found"]


@contextmanager
def _filling(layout: Layout) -> Iterator[Path]:
    """Gives a folder to fill, whose content then becomes the data folder's.

    The data folder may be a mount point, and so cannot arrive by one rename. Until all is in
    place, `layout.restoring` keeps hosts out, and lets another restore clear what a kill left.
    """
    missing = list(takewhile(lambda path: not path.exists(), [layout.root, *layout.root.parents]))
    has_failed = False
    try:
        with lock_folder(layout, to_restore=True):
            _require_empty(layout)  # Another restore may have been quicker.
            try:
                replace_file(layout.restoring, b"")
                _clear(layout)
                (staged := layout.own / ".scratch-restore").mkdir()
                yield staged
                sync_tree(staged)
                _move_in(staged, layout)
            except BaseException:
                has_failed = True
                _clear(layout)
                layout.restoring.unlink(missing_ok=True)
                raise
            layout.restoring.unlink()
            sync_folder(layout.own)
    finally:
        if has_failed:
            with suppress(OSError):
                layout.lock.unlink()
                for folder in (layout.own, *missing):
                    folder.rmdir()


def _clear(layout: Layout) -> None:
    for path in {*_entries(layout), *layout.own.iterdir()}:
        if path not in (layout.own, layout.lock, layout.restoring):
            delete_tree(path) if is_real_folder(path) else path.unlink()


def _move_in(staged: Path, layout: Layout) -> None:
    if (own := staged / layout.own.name).exists():
        for path in list(own.iterdir()):
            rename(path, layout.own / path.name)
        own.rmdir()
    for path in list(staged.iterdir()):
        rename(path, layout.root / path.name)
    staged.rmdir()


def _unpack(archive: tarfile.TarFile, staged: Path) -> Outcome:
    outcome, folders, links = Outcome(), {""}, dict[str, str]()
    while member := archive.next():
        name = _checked_name(member, folders)
        if member.isdir():
            folders.add(name)
        if any(map(contents.is_left_out, accumulate(name.split("/"), "{}/{}".format))):
            continue  # An earlier release may have included it.
        if sys.platform == "win32" and _NOT_ON_WINDOWS.search(name):
            outcome.losses.append(f"{name}: Windows allows no such name")
        elif member.isdir():
            (staged / name).mkdir(0o700)
        elif member.issym():
            links[name] = member.linkname
        else:
            _extract(archive, member, staged / name)
            outcome.files += 1
    # The checksum comes last. And tarfile takes a header that it cannot read for the end.
    assert archive.fileobj is not None
    if archive.fileobj.read(_MAX_READ_BYTES).strip(b"\0") or archive.fileobj.read(1):
        raise tarfile.ReadError("a part of it cannot be read")
    for name, target in links.items():  # Last, so that nothing is written through one.
        try:
            (staged / name).symlink_to(Path(target))
        except OSError as error:
            if sys.platform != "win32":  # There it takes a privilege.
                raise
            outcome.losses.append(f"{name}: {error.strerror}")
    return outcome


def _checked_name(member: tarfile.TarInfo, folders: set[str]) -> str:
    name = member.name.removeprefix(contents.DATA)
    parent, _, last = name.rpartition("/")
    if member.issym():
        is_allowed = contents.is_harmless_link(name, member.linkname)
    else:
        is_allowed = member.isdir() or (member.isreg() and not member.issparse())
    if not (
        is_allowed
        and member.name.startswith(contents.DATA)
        and parent in folders
        and not name.startswith("/")
        and last not in ("", ".", "..")
        and name.count("/") < contents.MAX_DEPTH
        and (member.isdir() or not contents.OWN_FOLDERS.fullmatch(name))
    ):
        raise tarfile.ReadError(f"it holds {member.name[:200]!r}, which no backup does")
    return name


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    if member.size > MIB and member.size > shutil.disk_usage(path.parent).free:
        message = f"The disk has no room for {member.name[:200]!r}, of {member.size:,} bytes."
        raise HostError(Code.STORAGE_ERROR, f"{message} Nothing was restored.")
    mode = member.mode & 0o700 | 0o600
    source = archive.extractfile(member)
    assert source is not None
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        shutil.copyfileobj(source, file, MIB // 4)
    with suppress(OverflowError):
        os.utime(path, (member.mtime, member.mtime))
