"""Reading the libraries out of a `requirements.txt`, in pip's format."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from nekohost.support.errors import Code, HostError
from nekohost.support.files import MAX_TEXT_FILE_BYTES
from nekohost.support.plain_files import open_plain_file

_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDE = re.compile(r"(?:-r|--requirement[\s=])\s*(.+)")
_EDITABLE = re.compile(r"^(?:-e|--editable[\s=])\s*")
_NO_LIBRARY = re.compile(r"-.*|\.(/|\[.*\])?|.*#egg=nekohost")
"""Options, since a plugin does not choose where libraries come from; the plugin; the host."""


def read_requirements(file: Path) -> list[str]:
    """Raises `HostError`, which names the line."""
    return list(dict.fromkeys(_requirements(file, file.parent, set())))


def _requirements(file: Path, folder: Path, seen: set[Path]) -> Iterator[str]:
    seen.add(file.resolve())
    for number, line in _lines(file, folder):
        if include := _INCLUDE.fullmatch(line):
            if (other := (file.parent / include[1].strip("\"'")).resolve()) not in seen:
                yield from _requirements(other, folder, seen)
        elif not _NO_LIBRARY.fullmatch(line := _EDITABLE.sub("", line)):
            text = re.sub(r"\s--.*", "", line).strip()  # Its options, such as --hash.
            try:
                name = Requirement(text).name
            except InvalidRequirement:
                message = f'{file}, line {number}: {text[:200]!r} is not a requirement such as "httpx>=0.28".'
                raise HostError(Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING, message) from None
            if name not in sys.stdlib_module_names:  # A common slip, and the name is anybody's.
                yield text


def _lines(file: Path, folder: Path) -> Iterator[tuple[int, str]]:
    """Without comments, and with continued lines joined."""
    pending = ""
    for number, line in enumerate([*_text(file, folder).splitlines(), ""], 1):
        line = pending + _COMMENT.sub("", line).strip()
        pending = f"{line[:-1]} " if line.endswith("\\") else ""
        if line.strip() and not pending:
            yield number, line.strip()


def _text(file: Path, folder: Path) -> str:
    try:
        with open_plain_file(file, folder) as opened:
            raw = opened.read(MAX_TEXT_FILE_BYTES + 1)
    except OSError as error:
        raise HostError(Code.INVALID_FILE, f"{file} cannot be read: {error.strerror}.") from error
    if len(raw) > MAX_TEXT_FILE_BYTES:
        raise HostError(Code.INVALID_FILE, f"{file} is over {MAX_TEXT_FILE_BYTES:,} bytes.")
    # PowerShell saves `pip freeze` as UTF-16. Only a comment can hold what has to be replaced.
    return raw.decode(json.detect_encoding(raw), "replace")
