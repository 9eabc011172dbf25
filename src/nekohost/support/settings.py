"""Changing a struct of settings, with errors in plainer words than msgspec's."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect, structs

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text, write_atomically

S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")


def changed(settings: S, changes: dict[str, Any]) -> S:
    """A copy with the changes, whose text is trimmed. Raises `HostError`."""
    changes = {k: v.strip() if isinstance(v, str) else v for k, v in changes.items()}
    types = {field.name: field.type for field in structs.fields(settings)}
    try:
        for name, value in changes.items():
            _check(name, value, types)
        return msgspec.convert(structs.asdict(settings) | changes, type(settings))
    except ValueError as error:
        raise HostError(Code.VALIDATION_ERROR, f"{error}.") from error


def read_settings(path: Path, shape: type[T], file_format: int) -> T:
    """A missing file is an empty one. Raises `HostError`."""
    try:
        text = read_text(path) if path.exists() else "{}"
        document = msgspec.json.decode(text, type=dict[str, Any])
        if document.pop("format", file_format) != file_format:
            message = f"{path} was written by a newer nekohost. Upgrade this one."
            raise HostError(Code.INVALID_FILE, message)
        return msgspec.convert(document, shape)
    except (msgspec.DecodeError, RecursionError) as error:
        message = f"{path}: {error}. Correct or delete it, and restart."
        raise HostError(Code.INVALID_FILE, message) from error


def write_settings(path: Path, settings: msgspec.Struct, file_format: int) -> None:
    document = msgspec.json.encode({"format": file_format, **msgspec.to_builtins(settings)})
    write_atomically(path, msgspec.json.format(document))


def _check(name: str, value: object, types: dict[str, Any]) -> None:
    if name not in types:
        raise ValueError(f"There is no setting {name[:64]!r}")
    try:
        msgspec.convert(value, types[name])
    except msgspec.ValidationError:
        raise ValueError(f"{name} must be {_wanted(inspect.type_info(types[name]))}") from None


def _wanted(kind: inspect.Type) -> str:
    match kind:
        case inspect.IntType():
            return f"a whole number from {kind.ge:,} to {kind.le:,}"
        case inspect.FloatType():
            return f"a number above {kind.gt:g} and at most {kind.le:,g}"
        case inspect.StrType():
            return f"text of {kind.min_length or 0} to {kind.max_length:,} characters"
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
    return "true or false"
