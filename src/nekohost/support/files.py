"""Reading and writing the files that people edit, with errors that name the file."""

import io
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from nekohost.support.atomic_write import replace_file
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrased
from nekohost.support.plain_files import open_plain_file
from nekohost.support.sizes import MIB

MAX_TEXT_FILE_BYTES = 8 * MIB


def read_text(path: Path, inside: Path | None = None) -> str:
    try:
        with io.TextIOWrapper(open_plain_file(path, inside), "utf-8-sig") as file:
            if os.fstat(file.fileno()).st_size > MAX_TEXT_FILE_BYTES:
                raise HostError(Code.INVALID_FILE, f"{path} is over {MAX_TEXT_FILE_BYTES:,} bytes.")
            return file.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"{path} is not UTF-8 (at line {line}). Save it as UTF-8."
        message = phrased(message, "not_utf8", file=path.name, line=line)
        raise HostError(Code.INVALID_FILE, message) from error
    except OSError as error:
        raise HostError(Code.INVALID_FILE, f"{path} cannot be read: {error.strerror}.") from error


def read_optional_text(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def parse_toml(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"{source} is not valid TOML: {error}"
        place = re.search(r"at line (\d+)", str(error))
        line = place[1] if place else len(text.splitlines())
        message = phrased(message, "bad_toml", file=Path(str(source)).name, line=line, cause=error)
        raise HostError(Code.INVALID_FILE, message) from error


def read_toml(path: Path, inside: Path | None = None) -> dict[str, Any]:
    return parse_toml(read_text(path, inside), path)


def read_optional_toml(path: Path, inside: Path | None = None) -> dict[str, Any]:
    return read_toml(path, inside) if path.exists() else {}


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` whole, or raise and leave it as it was. Only this user can read the file."""
    try:
        replace_file(path, content)
    except OSError as error:
        message = f"{path} cannot be written: {error.strerror}. Its old content is unchanged."
        raise HostError(Code.STORAGE_ERROR, message) from error
