"""Remembering what was learned from a plugin's source, beside its bytecode.

Parsing a large plugin takes longer than importing it, and its worker never gets that memory back.
"""

import json
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from nekohost.support.sources import source_files

T = TypeVar("T")

_ANALYSERS = [
    Path(__file__).parent / name
    for name in (
        "source.py",
        "saved_files/__init__.py",
        "saved_files/paths.py",
        "timers/analysis.py",
    )
]


def remembered(folder: Path, question: str, work_out: Callable[[], T]) -> T:
    """The answer, which is JSON data, holds until a source file or nekohost's analysis changes."""
    name = f"{zlib.crc32(question.encode(errors='replace')):08x}.{sys.implementation.cache_tag}"
    file = folder / "__pycache__" / f"{name}.answer"
    key = [question, *map(_version_of, [*_ANALYSERS, *source_files(folder)])]
    with suppress(OSError, ValueError, TypeError):  # It is missing, or was left half written.
        old_key, answer = json.loads(file.read_bytes())
        if old_key == key:
            return cast(T, answer)
    answer = work_out()
    if not sys.dont_write_bytecode:
        with suppress(OSError):  # The folder may be read-only.
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps([key, answer]), "ascii")
    return answer


def _version_of(file: Path) -> str:
    with suppress(OSError):  # An editor is in the middle of saving it.
        found = file.stat()
        return f"{file.name} {found.st_mtime_ns} {found.st_size} {found.st_ino}"
    return ""
