"""Changing a TOML file without disturbing its comments and layout."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from nekohost.host.config.merging import check_storable
from nekohost.support.errors import Code, HostError
from nekohost.support.files import (
    MAX_TEXT_FILE_BYTES,
    parse_toml,
    read_optional_text,
    write_atomically,
)
from nekohost.wire.messages import Table


def save_toml(path: Path, wanted: Table) -> None:
    """Make `path` hold `wanted`. The new text is read back before it replaces the old."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    check_storable(wanted)
    old_text = read_optional_text(path)
    old = parse_toml(old_text, path)
    if _identical(old, wanted):
        return
    try:
        document = tomlkit.parse(old_text)
        _edit(document, old, wanted)
        text = tomlkit.dumps(document)
        faithful = _identical(parse_toml(text, path), wanted)
    except (TOMLKitError, ValueError, HostError):
        faithful = False
    if not faithful:
        # tomlkit misplaces some edits among dotted keys. Write the data afresh, comments on top.
        comments = [line for line in old_text.splitlines() if "#" in line]
        kept = "".join(f"{'' if line.startswith('#') else '# '}{line}\n" for line in comments)
        text = kept + tomlkit.dumps(wanted)
    save_text(path, text)


def save_text(path: Path, text: str) -> None:
    content = text.encode()
    if len(content) > MAX_TEXT_FILE_BYTES:
        message = f"{path} would be over {MAX_TEXT_FILE_BYTES:,} bytes. Keep bulk in the store."
        raise HostError(Code.VALIDATION_ERROR, message)
    parse_toml(text, path)
    write_atomically(path, content)


def _edit(document: MutableMapping[str, Any], old: Table, wanted: Table) -> None:
    for key in old.keys() - wanted.keys():
        del document[key]
    for key, value in wanted.items():
        if key in old and _identical(old[key], value):
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _edit(document[key], old[key], value)
        else:
            document[key] = value


def _identical(a: Any, b: Any) -> bool:
    """Like `==`, but `true`, `1` and `1.0` differ, and `nan` equals itself."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_identical(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_identical, a, b))
    return type(a) is type(b) and (a == b or (a != a and b != b))
