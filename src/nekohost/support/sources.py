"""A plugin's own Python files, for those who learn about it without running it."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from nekohost.support.plain_files import open_plain_file
from nekohost.support.sizes import MIB

MAX_SOURCE_BYTES = 32 * MIB
"""A plugin can make a sparse file of any size, which must not fill the host's memory."""
_NOT_THE_PLUGIN = {"__pycache__", "node_modules", "tests"}
_NOT_THE_PLUGIN_AT_ROOT = _NOT_THE_PLUGIN | {"build", "dist", "vendor"}


def source_files(folder: Path) -> Iterator[Path]:
    """Not its tests, nor libraries that it carries."""
    for parent, folders, files in os.walk(folder):
        at_root = parent == str(folder)
        if not at_root and ("pyvenv.cfg" in files or any(map(_is_dist_info, folders))):
            folders.clear()
            continue
        skipped = _NOT_THE_PLUGIN_AT_ROOT if at_root else _NOT_THE_PLUGIN
        folders[:] = [name for name in folders if name not in skipped and name[0] != "."]
        paths = (Path(parent, name) for name in files if _is_source(name))
        yield from filter(_is_small_file, paths)


def read_sources(folder: Path) -> dict[Path, bytes]:
    return read_files(source_files(folder))


def is_in_any(pattern: re.Pattern[bytes], sources: Iterable[bytes]) -> bool:
    """Not with `map`, which would keep the GIL from the first file to the last."""
    return any(pattern.search(source) for source in sources)


def read_files(paths: Iterable[Path]) -> dict[Path, bytes]:
    """A file that cannot be read is left out. Using it says so, if the plugin ever does."""
    contents = {}
    for path in paths:
        with suppress(OSError), open_plain_file(path) as file:
            if (size := os.fstat(file.fileno()).st_size) <= MAX_SOURCE_BYTES:
                contents[path] = file.read(size)
    return contents


def _is_small_file(path: Path) -> bool:
    with suppress(OSError):
        found = path.stat()
        return stat.S_ISREG(found.st_mode) and found.st_size <= MAX_SOURCE_BYTES
    return False


def _is_dist_info(name: str) -> bool:
    return name.endswith(".dist-info")


def _is_source(name: str) -> bool:
    return name.endswith(".py") and not name.startswith((".", "test_")) and name != "conftest.py"
