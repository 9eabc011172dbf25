"""The values of saved state as MessagePack data, and back, with their types.

A type that MessagePack lacks is written as N.E.K.O writes it, as a map with a tag and a value.
Types are matched exactly: a subclass would come back as its base, so it is refused. Reading runs
no constructor and imports nothing that the file names.
"""

import dataclasses
import inspect
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Container
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import NoneType, SimpleNamespace
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from nekohost.wire.limits import MAX_NESTING

_TYPE, _VALUE = "__neko_type__", "__neko_value__"
_NATIVE = frozenset({NoneType, bool, float, str, bytes})


class _Codec(NamedTuple):
    """`write` gives simpler values, from which `read` makes the value again."""

    type: type
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


def _pairs(mapping: dict[Any, Any]) -> list[list[Any]]:
    return [[key, item] for key, item in list(mapping.items())]


def _hashable(item: Any) -> Any:
    """Earlier files have a list where a tuple was."""
    return tuple(map(_hashable, item)) if type(item) is list else item


def _write_clock(value: datetime | time) -> Any:
    """The ISO form has the offset from UTC, but not the zone whose rules gave it."""
    zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
    return [value.isoformat(), zone, value.fold] if zone or value.fold else value.isoformat()


def _read_clock(kind: type[datetime | time], saved: Any) -> datetime | time:
    text, zone, fold = (saved, None, 0) if isinstance(saved, str) else saved
    value = kind.fromisoformat(text)
    return value.replace(tzinfo=ZoneInfo(zone) if zone else value.tzinfo, fold=fold)


def _write_timedelta(value: timedelta) -> Any:
    if abs(value.days) < 10_000:  # Beyond that, a float loses microseconds.
        return value.total_seconds()
    return [value.days, value.seconds, value.microseconds]


def _read_timedelta(saved: Any) -> timedelta:
    return timedelta(*saved) if isinstance(saved, list) else timedelta(seconds=saved)


def _write_defaultdict(value: defaultdict[Any, Any]) -> list[Any]:
    for name, factory in _FACTORIES.items():
        if value.default_factory is factory:
            return [name, _pairs(value)]
    raise TypeError("the factory of a defaultdict must be a standard type, such as list or int")


_CODECS = {
    "int": _Codec(int, hex, lambda digits: int(digits, 16)),
    "complex": _Codec(complex, lambda n: [n.real, n.imag], lambda parts: complex(*parts)),
    "decimal": _Codec(Decimal, str, Decimal),
    "fraction": _Codec(Fraction, lambda n: [*n.as_integer_ratio()], lambda n: Fraction(*n)),
    "bytearray": _Codec(bytearray, bytes, bytearray),
    "uuid": _Codec(UUID, str, UUID),
    "datetime": _Codec(datetime, _write_clock, lambda saved: _read_clock(datetime, saved)),
    "time": _Codec(time, _write_clock, lambda saved: _read_clock(time, saved)),
    "date": _Codec(date, date.isoformat, date.fromisoformat),
    "timedelta": _Codec(timedelta, _write_timedelta, _read_timedelta),
    "path": _Codec(type(Path()), str, Path),
    "posix_path": _Codec(PurePosixPath, str, PurePosixPath),
    "windows_path": _Codec(PureWindowsPath, str, PureWindowsPath),
    "tuple": _Codec(tuple, list, tuple),
    "set": _Codec(set, list, lambda items: set(map(_hashable, items))),
    "frozenset": _Codec(frozenset, list, lambda items: frozenset(map(_hashable, items))),
    "deque": _Codec(deque, lambda items: [list(items), items.maxlen], lambda saved: deque(*saved)),
    "dict": _Codec(dict, _pairs, dict),
    "ordered_dict": _Codec(OrderedDict, _pairs, OrderedDict),
    "counter": _Codec(Counter, _pairs, lambda pairs: Counter(dict(pairs))),
    "defaultdict": _Codec(
        defaultdict, _write_defaultdict, lambda saved: defaultdict(_FACTORIES[saved[0]], saved[1])
    ),
    "namespace": _Codec(SimpleNamespace, vars, lambda fields: SimpleNamespace(**fields)),
}
_TAGS = {codec.type: tag for tag, codec in _CODECS.items()}
_FACTORIES: dict[str, type | None] = {
    "none": None,
    **{kind.__name__: kind for kind in (bool, float, str, bytes, list)},
    **{tag: codec.type for tag, codec in _CODECS.items()},
}


class _ClassCodec(NamedTuple):
    """For a family of classes, of which the file names one."""

    includes: Callable[[Any], bool]
    write: Callable[[Any], Any]
    read: Callable[[Any, Any], Any]


def _read_enum(cls: type[Enum], value: Any) -> Any:
    for candidate in (value, _hashable(value)):
        try:
            return cls(candidate)
        except ValueError:
            continue
    return value


def _write_dataclass(value: Any) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
    return {name: getattr(value, name) for name in names} | getattr(value, "__dict__", {})


def _read_dataclass(cls: Any, saved: dict[str, Any]) -> Any:
    """A field that the class has gained since gets its default."""
    for field in dataclasses.fields(cls):
        if field.name in saved:
            continue
        if field.default_factory is not dataclasses.MISSING:
            saved[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            saved[field.name] = field.default
        elif field.init:
            raise _no_default(cls, field.name)
    value = object.__new__(cls)
    for name, item in saved.items():
        object.__setattr__(value, name, item)  # It may be frozen.
    return value


def _is_dataclass(cls: Any) -> bool:
    # One that extends a list, say, has content that is in none of its fields.
    return dataclasses.is_dataclass(cls) and cls.__new__ is object.__new__


def _is_model(cls: Any) -> bool:
    pydantic = sys.modules.get("pydantic.main")  # It is slow to import, and a model has done so.
    return pydantic is not None and issubclass(cls, pydantic.BaseModel)


def _read_model(cls: Any, saved: dict[str, Any]) -> Any:
    """Validating again could change what was saved."""
    fields = saved["__dict__"]
    for name, field in cls.model_fields.items():
        if name not in fields:
            if field.is_required():
                raise _no_default(cls, name)
            fields[name] = field.get_default(call_default_factory=True, validated_data=fields)
    value = object.__new__(cls)
    value.__setstate__(saved)
    return value


def _no_default(cls: type, field: str) -> ValueError:
    return ValueError(f"{cls.__name__}.{field} was not saved, and has no default")


_CLASS_CODECS = {
    "enum": _ClassCodec(lambda cls: issubclass(cls, Enum), lambda each: each.value, _read_enum),
    "dataclass": _ClassCodec(_is_dataclass, _write_dataclass, _read_dataclass),
    "model": _ClassCodec(_is_model, lambda model: model.__getstate__(), _read_model),
    "namedtuple": _ClassCodec(
        lambda cls: issubclass(cls, tuple) and hasattr(cls, "_field_defaults"),
        lambda row: dict(row._asdict()),
        lambda cls, saved: cls._make(map((cls._field_defaults | saved).__getitem__, cls._fields)),
    ),
}


def encode(value: Any, modules: Container[str], depth: int = 0) -> Any:
    """Raises `TypeError` or `ValueError` for a value that would not come back as it is.

    `modules` are those that will be loaded when the state is restored.
    """
    cls = type(value)
    if cls in _NATIVE or (cls is int and -(2**63) <= value < 2**64):
        return value
    if depth > 2 * MAX_NESTING:
        raise ValueError("it contains itself, or is nested too deeply")
    if cls is list:
        return [encode(item, modules, depth + 1) for item in value]
    if cls is dict and _TYPE not in value and {str}.issuperset(map(type, value)):
        return {key: encode(item, modules, depth + 1) for key, item in list(value.items())}
    if tag := _TAGS.get(cls):
        return {_TYPE: tag, _VALUE: encode(_CODECS[tag].write(value), modules, depth + 1)}
    for tag, codec in _CLASS_CODECS.items():
        if codec.includes(cls):
            simpler = encode(codec.write(value), modules, depth + 1)
            return {_TYPE: tag, _VALUE: simpler, f"{tag}_class": _name_of(cls, modules)}
    raise TypeError(f"a value of type {cls.__name__} would not come back as it is")


def decode(saved: Any) -> Any:
    if isinstance(saved, list):
        return [decode(item) for item in saved]
    if not isinstance(saved, dict):
        return saved
    tag = str(saved.get(_TYPE))
    if tag in _CODECS:
        return _CODECS[tag].read(decode(saved[_VALUE]))
    if tag not in _CLASS_CODECS:
        return {key: decode(item) for key, item in saved.items()}
    codec, name, value = _CLASS_CODECS[tag], saved[f"{tag}_class"], decode(saved[_VALUE])
    if (cls := _class_named(name)) and codec.includes(cls):
        return codec.read(cls, value)
    if tag == "enum":  # N.E.K.O's rule, which its files rely on.
        return value
    raise ValueError(f"there is no {tag} {name}")


def _name_of(cls: type, modules: Container[str]) -> str:
    name = f"{cls.__module__}.{cls.__qualname__}"
    if _class_named(name) is not cls:
        raise TypeError(f"{cls.__name__} must be defined at the top of a module, by that name")
    if cls.__module__ not in modules:
        raise TypeError(f"the module of {name} must be imported with the plugin, not later")
    return name


def _class_named(name: str) -> type | None:
    """Look only in modules that are loaded, and past any `__getattr__`, which might import."""
    parts = name.split(".")
    for split in range(len(parts) - 1, 0, -1):
        if found := sys.modules.get(".".join(parts[:split])):
            for part in parts[split:]:
                found = inspect.getattr_static(found, part, None)
            if isinstance(found, type):
                return found
    return None
