"""Turning the values that plugins produce into JSON or MessagePack."""

from collections import deque
from collections.abc import ItemsView, KeysView, Mapping, ValuesView
from datetime import UTC, datetime
from os import PathLike, fspath
from typing import Any

import msgspec

from nekohost.wire.limits import MAX_NESTING

_CONTAINERS = (dict, list, tuple)

UNENCODABLE = (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError)
"""What msgspec raises for a value that it cannot write or read."""


def _simplify(value: Any) -> Any:
    """Reduce a type that msgspec does not know to one that it does."""
    if value is None or isinstance(value, bool):  # As a key.
        return msgspec.json.encode(value).decode()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):  # array, and numpy's arrays and scalars
        return value.tolist()
    if hasattr(value, "dump_records"):  # A list from the bus.
        return value.dump_records()
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, KeysView | ValuesView | ItemsView | deque | range):
        return list(value)
    if isinstance(value, Mapping) or hasattr(value, "keys"):  # sqlite3.Row is no Mapping
        return dict(value)
    for primitive in (str, int, float):
        if isinstance(value, primitive):
            return str.__str__(value) if primitive is str else primitive(value)
    raise TypeError(f"a value of type {type(value).__name__} is not data")


def _simplify_or_describe(value: Any) -> Any:
    try:
        return _simplify(value)
    except TypeError:
        return str(value)


to_json = msgspec.json.Encoder(enc_hook=_simplify).encode
"""Strict JSON: infinity and NaN become null, bytes become base64."""
from_json = msgspec.json.Decoder().decode
to_msgpack = msgspec.msgpack.Encoder(enc_hook=_simplify).encode
from_msgpack = msgspec.msgpack.Decoder().decode
_to_display_json = msgspec.json.Encoder(enc_hook=_simplify_or_describe).encode


def plain(value: Any) -> Any:
    """Copy a value that is meant for display as JSON data. Other objects become their text."""
    encoded = _to_display_json(value)
    copy = from_json(encoded)
    check_nesting(copy, len(encoded))
    return copy


def check_nesting(value: Any, encoded_size: int) -> None:
    """Raise `ValueError` for a value so deep that whoever reads it next might overflow."""
    if encoded_size <= MAX_NESTING or not isinstance(value, _CONTAINERS):
        return
    level = [value]
    for _ in range(MAX_NESTING):
        if not level:
            return
        level = [
            item
            for container in level
            for item in (container.values() if isinstance(container, dict) else container)
            if isinstance(item, _CONTAINERS)
        ]
    if level:
        raise ValueError(f"it is nested more than {MAX_NESTING} levels deep")


def to_builtins(value: Any) -> Any:
    """Copy a value with its models, dataclasses and tuples as dicts and lists."""
    return from_msgpack(to_msgpack(value))


def iso_time(seconds: float) -> str:
    return str(msgspec.to_builtins(datetime.fromtimestamp(seconds, UTC)))
