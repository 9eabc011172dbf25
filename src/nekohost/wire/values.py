"""Turning the values that plugins produce into JSON or MessagePack."""

import gc
import math
from collections import deque
from collections.abc import Callable, ItemsView, KeysView, Mapping, ValuesView
from datetime import UTC, datetime
from os import PathLike, fspath
from typing import Any

import msgspec

from nekohost.wire.limits import MAX_FRAME_BYTES, MAX_NESTING
from nekohost.wire.surrogates import well_formed, well_formed_json

_CONTAINERS = (dict, list, tuple)
_OBJECT_BYTES = 80
_SMALL_BYTES, _USUAL_GROWTH = 512, 8
"""Counting the objects of a small value is not worth its time."""
_LEFT_AS_IS = (bytes, bytearray, memoryview, datetime, msgspec.Raw, msgspec.msgpack.Ext)
"""MessagePack has forms of its own for these."""

UNENCODABLE = (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError)
"""What msgspec raises for a value that it cannot write or read."""


def _simplify(value: Any) -> Any:
    """Reduce a type that msgspec does not know to one that it does."""
    if value is None or isinstance(value, bool):  # As a key.
        return msgspec.json.encode(value).decode()
    if hasattr(value, "model_dump"):
        try:
            return value.model_dump(mode="json")
        except UnicodeEncodeError:  # Pydantic refuses a lone surrogate in a key.
            return value.model_dump()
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


_encode_json = msgspec.json.Encoder(enc_hook=_simplify).encode
_encode_display_json = msgspec.json.Encoder(enc_hook=_simplify_or_describe).encode
to_unmended_msgpack = msgspec.msgpack.Encoder(enc_hook=_simplify).encode
"""Quicker than `to_msgpack` by one call, but it raises at a lone surrogate."""
from_own_json = msgspec.json.Decoder().decode
"""For what `to_json` wrote, which needs no mending."""
from_msgpack = msgspec.msgpack.Decoder().decode


def to_json(value: Any) -> bytes:
    """Strict JSON: infinity and NaN become null, bytes become base64."""
    try:
        return _encode_json(value)
    except UnicodeEncodeError:
        return _encode_json(_mended(value, _simplify))


def to_msgpack(value: Any) -> bytes:
    try:
        return to_unmended_msgpack(value)
    except UnicodeEncodeError:
        return to_unmended_msgpack(_mended(value, _simplify))


def from_json(document: str | bytes | bytearray) -> Any:
    try:
        return from_own_json(document)
    except (msgspec.DecodeError, UnicodeEncodeError):
        encoded = well_formed(document).encode() if isinstance(document, str) else document
        return from_own_json(well_formed_json(encoded))


def _mended(value: Any, simplify: Callable[[Any], Any]) -> Any:
    """Text is searched for lone surrogates only once an encoder has met one."""
    return well_formed(msgspec.to_builtins(value, builtin_types=_LEFT_AS_IS, enc_hook=simplify))


def plain(value: Any) -> Any:
    """Copy a value that is meant for display as JSON data. Other objects become their text."""
    try:
        encoded = _encode_display_json(value)
    except UnicodeEncodeError:
        encoded = _encode_json(_mended(value, _simplify_or_describe))
    copy = from_own_json(encoded)
    check_nesting(copy, encoded.count(b"{") + encoded.count(b"["))
    return copy


def check_nesting(value: Any, max_containers: float = math.inf) -> None:
    """Raise `ValueError` for a value so deep that whoever reads it next might overflow.

    `max_containers` is any number that its dicts and lists cannot exceed, such as its encoded size.
    """
    if max_containers <= MAX_NESTING or not isinstance(value, _CONTAINERS):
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


def footprint(decoded: Any) -> int:
    """About how much memory decoded data takes. `{}` is one byte on the wire, and 64 here."""
    try:
        size, level = len(to_msgpack(decoded)), [decoded]
    except RecursionError:
        return MAX_FRAME_BYTES  # It cannot be measured, so it counts as the most that it can be.
    if size <= _SMALL_BYTES:
        return size * _USUAL_GROWTH
    while level := gc.get_referents(*level):  # The items of each container, at the speed of C.
        size += _OBJECT_BYTES * len(level)
    return size


def to_builtins(value: Any) -> Any:
    """Copy a value with its models, dataclasses and tuples as dicts and lists."""
    return from_msgpack(to_msgpack(value))


def iso_time(seconds: float) -> str:
    return str(msgspec.to_builtins(datetime.fromtimestamp(seconds, UTC)))
