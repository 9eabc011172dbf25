"""Values as TOML text. tomlkit builds an object for each, which takes seconds for a large config."""

import json
import re
from collections.abc import Iterator
from datetime import date, time
from typing import Any, TypeAlias

from nekohost.wire.messages import Table

KeyPath: TypeAlias = tuple[str | int, ...]
"""The way to a value. A number stands for an item of an array of tables."""

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_quote = json.JSONEncoder(ensure_ascii=False).encode


def document_text(table: Table) -> str:
    return "".join(sections((), table)).lstrip("\n")


def sections(path: KeyPath, value: Table | list[Table]) -> Iterator[str]:
    """The lines of a table or an array of tables, each header below a blank line."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from sections((*path, index), item)
        return
    pairs = [pair((key,), item) for key, item in value.items() if not needs_header(item)]
    if path and isinstance(path[-1], int):
        yield f"\n[[{_dotted(path)}]]\n"
    elif path and (pairs or not value):
        yield f"\n[{_dotted(path)}]\n"
    yield from pairs
    for key, item in value.items():
        if needs_header(item):
            yield from sections((*path, key), item)


def needs_header(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, dict) for item in value)
    return isinstance(value, dict)


def pair(key: KeyPath, value: Any) -> str:
    return f"{_dotted(key)} = {inline(value)}\n"


def inline(value: Any) -> str:
    match value:
        case str():
            return _quote(value).replace("\x7f", r"\u007f")  # The one that JSON leaves unescaped.
        case bool():
            return "true" if value else "false"
        case date() | time():
            return value.isoformat()
        case list():
            return f"[{', '.join(map(inline, value))}]"
        case dict():
            pairs = (f"{_dotted((key,))} = {inline(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
    return float.__repr__(value) if isinstance(value, float) else int.__repr__(value)


def _dotted(path: KeyPath) -> str:
    keys = (key for key in path if isinstance(key, str))
    return ".".join(key if _BARE_KEY.fullmatch(key) else inline(key) for key in keys)
