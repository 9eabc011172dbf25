"""TOML's values as a form holds them, so that each comes back with the type that it had.

What JSON cannot hold, such as a date or `inf`, is `{"$toml": text}`.
"""

import math
import tomllib
from contextlib import suppress
from datetime import date, time
from typing import Any

from nekohost.host.config.merging import UNSET
from nekohost.host.config.toml_writing import inline
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table

_LITERAL = "$toml"
# `timeout = 3` does not show that 2.5 would be wrong.
_JSON_TYPES = {bool: "boolean", int: ["integer", "number"], float: "number", str: "string"}


def to_form(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: to_form(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_form(item) for item in value]
    return {_LITERAL: inline(value)} if _is_literal(value) else value


def from_form(value: Any, path: tuple[str, ...] = ()) -> Any:
    """In a table, null unsets the key."""
    if isinstance(value, list):
        return [from_form(item, (*path, str(at))) for at, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if path and value.keys() == {_LITERAL}:
        return _read_literal(value[_LITERAL], ".".join(path))
    return {k: UNSET if v is None else from_form(v, (*path, k)) for k, v in value.items()}


def schema_of(value: object) -> Table:
    """For a plugin with no Settings class."""
    if isinstance(value, dict):
        return {"type": "object", "properties": {k: schema_of(v) for k, v in value.items()}}
    if isinstance(value, list):
        items = [schema_of(item) for item in value]
        alike = items and all(item == items[0] for item in items)
        return {"type": "array", **({"items": items[0]} if alike else {})}
    return {"format": "toml"} if _is_literal(value) else {"type": _JSON_TYPES[type(value)]}


def _is_literal(value: object) -> bool:
    return isinstance(value, date | time) or (isinstance(value, float) and not math.isfinite(value))


def _read_literal(text: object, field: str) -> object:
    with suppress(ValueError):
        value = tomllib.loads(f"value = {text}")["value"]
        if isinstance(value, date | time | int | float):
            return value
    reason = "Input should be a valid date, time or number"
    raise HostError(Code.VALIDATION_ERROR, f"{field}: {reason}", {"fields": {field: reason}})
