"""Learning something from each of a plugin's Python files at every start, but reading few."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from nekohost.support.plain_files import open_plain_file
from nekohost.support.sources import source_files

T = TypeVar("T")


def survey(folder: Path, examine: Callable[[bytes], T]) -> Iterator[T]:
    """What `examine` finds in each file. A file that has not changed is not examined again."""
    for file in source_files(folder):
        with suppress(OSError):  # The worker reports it, if the file is ever imported.
            status = file.stat()
            yield _examined(examine, file, status.st_mtime_ns, status.st_size, status.st_ino)


@lru_cache(maxsize=32768)
def _examined(examine: Callable[[bytes], Any], file: Path, *_version: int) -> Any:
    with open_plain_file(file) as opened:
        return examine(opened.read())
