"""Tells the files that a plugin wrote into its own folder from those that it came with."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from nekohost.host.manifest import MANIFEST_NAME
from nekohost.host.packages.archive import sha256_of
from nekohost.support.file_trees import is_real_folder, walk
from nekohost.support.plain_files import open_plain_file

RECORD = ".shipped-files.json"
"""The digest of each file as it was installed. It lives in the folder, so the two move as one."""

_CODE_SUFFIXES = {".py", ".pyd", ".so", ".dll", ".exe", ".js", ".jsx", ".ts", ".tsx", ".html"}


def record_shipped(folder: Path) -> None:
    shipped = {name: _digest(path) for name, path in _files(folder)}
    (folder / RECORD).write_text(json.dumps(shipped, indent=0), encoding="utf-8")


def carry_over(old: Path, new: Path, aside: Path) -> list[str]:
    """Copies to `new` what the plugin added to `old` or changed there.

    Where `new` has the file too, changed data wins and changed code loses. What loses is copied
    to `aside`, and its names are returned.
    """
    shipped = _read_record(old)
    displaced = []
    for name, path in _files(old):
        digest, target = _digest(path), new / name
        if shipped and shipped.get(name) == digest:
            continue
        if not _has_room(target):
            stays = False
        elif not target.exists():
            # In a folder that was put there by hand, only data can be told from old code.
            stays = not _is_code(name) or (shipped is not None and name not in shipped)
        elif _digest(target) == digest:
            continue
        else:
            stays = not _is_code(name) and shipped is not None
        _copy(path, target if stays else aside / name)
        if not stays:
            displaced.append(name)
    return displaced


def keep_own_files(folder: Path, destination: Path) -> None:
    """Copies what the plugin added or changed, for `carry_over` later."""
    shipped = _read_record(folder)
    for name, path in _files(folder):
        if not _is_code(name) if shipped is None else shipped.get(name) != _digest(path):
            for parent in reversed(Path(name).parents[:-1]):
                if (destination / parent).is_symlink():  # From an earlier uninstall.
                    (destination / parent).unlink()
            _copy(path, destination / name)
    if destination.exists() and shipped is not None:
        _copy(folder / RECORD, destination / RECORD)


def _read_record(folder: Path) -> dict[str, str] | None:
    try:
        with open_plain_file(folder / RECORD, inside=folder) as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError, RecursionError):  # The plugin can write to it too.
        return None


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    for name, path in walk(folder, skip=[RECORD]):
        if not is_real_folder(path) and "__pycache__" not in name.split("/"):
            yield name, path


def _digest(path: Path) -> str:
    return f"link to {path.readlink()}" if path.is_symlink() else sha256_of(path)


def _is_code(name: str) -> bool:
    """All of a vendored library is: its metadata alone would pass for the library."""
    is_manifest = name in (MANIFEST_NAME, "pyproject.toml")
    return is_manifest or name.startswith("vendor/") or Path(name).suffix in _CODE_SUFFIXES


def _has_room(target: Path) -> bool:
    return not target.is_dir() and not any(map(Path.is_file, target.parents))


def _copy(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(path, target, follow_symlinks=False)
