"""Changing a TOML file without disturbing its comments and layout."""

from collections.abc import Callable
from pathlib import Path

from nekohost.host.config.merging import check_storable
from nekohost.host.config.toml_editing import edited, identical
from nekohost.support.errors import Code, HostError
from nekohost.support.files import (
    MAX_TEXT_FILE_BYTES,
    parse_toml,
    read_optional_text,
    write_atomically,
)
from nekohost.wire.messages import Table


def save_toml(path: Path, wanted: Table) -> None:
    change_toml(path, lambda _: wanted)


def change_toml(path: Path, change: Callable[[Table], Table]) -> None:
    """Make `path` hold what `change` makes of its content, which `change` must leave alone."""
    old_text = read_optional_text(path)
    old = parse_toml(old_text, path)
    wanted = change(old)
    check_storable(wanted)
    if identical(old, wanted):
        return
    text = edited(old_text, old, wanted)
    if not identical(_read_back(path, text), wanted):
        message = f"{path} is unchanged: the new values would not read back as they were given."
        raise HostError(Code.VALIDATION_ERROR, message)
    write_atomically(path, text.encode())


def save_text(path: Path, text: str) -> None:
    _read_back(path, text)
    write_atomically(path, text.encode())


def _read_back(path: Path, text: str) -> Table:
    if len(text.encode()) > MAX_TEXT_FILE_BYTES:
        message = f"{path} would be over {MAX_TEXT_FILE_BYTES:,} bytes. Keep bulk in the store."
        raise HostError(Code.VALIDATION_ERROR, message)
    return parse_toml(text, path)
