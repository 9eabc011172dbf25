"""Saved state: the attributes that a plugin lists in `__freezable__`, kept across restarts."""

import asyncio
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from enum import Enum
from pathlib import Path, PurePath
from typing import Any, TypeVar

from nekohost.support.atomic_write import replace_file
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_msgpack, to_msgpack
from plugin.sdk.plugin.errors import SdkError, TransportError, ValidationError
from plugin.sdk.plugin.results import Err, Ok, Result
from plugin.sdk.plugin.store import unusable

T = TypeVar("T")

_TYPE, _VALUE = "__neko_type__", "__neko_value__"

# By tag: the type, how to write it, and how to read it. datetime is a date, so it comes first.
_SPECIAL: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "timedelta": (timedelta, timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    "set": (set, list, lambda items: set(map(_hashable, items))),
    "frozenset": (frozenset, list, lambda items: frozenset(map(_hashable, items))),
    "path": (PurePath, str, Path),
}


class PluginState:
    def __init__(self, *, plugin_id: str, path: Path, backend: str) -> None:
        self.plugin_id = plugin_id
        self.path = path
        self.backend = backend
        self._in_memory: bytes | None = None
        # One thread, so that saves reach the disk in the order in which they were made.
        self._writer = ThreadPoolExecutor(max_workers=1)

    async def save(self, instance: object) -> Result[bool, SdkError]:
        if self.backend == "off":
            reason = 'Nothing was saved: set plugin_state.backend = "file" in plugin.toml.'
            return Err(TransportError(reason))
        convert = getattr(instance, "__freeze_serialize__", None)
        names = [name for name in getattr(instance, "__freezable__", ()) if hasattr(instance, name)]
        data = {name: _convert(convert, name, getattr(instance, name), _tag) for name in names}
        saved = {"version": 1, "plugin_id": self.plugin_id, "saved_at": time.time(), "data": data}
        try:
            content = to_msgpack(saved)
        except UNENCODABLE as error:
            reason = f"The state was not saved: {error}. Convert it in __freeze_serialize__."
            return Err(ValidationError(reason))
        return (await self._on_disk(self._write, content)).map(lambda _: True)

    async def load(self, instance: object) -> Result[bool, SdkError]:
        """Set the saved attributes on `instance`. False if nothing is saved."""
        saved = await self._on_disk(self._read)
        if isinstance(saved, Err):
            return saved
        if saved.value is None:
            return Ok(False)
        convert = getattr(instance, "__freeze_deserialize__", None)
        for name, value in saved.value["data"].items():
            if name in getattr(instance, "__freezable__", ()):
                setattr(instance, name, _convert(convert, name, value, _untag))
        return Ok(True)

    async def clear(self) -> Result[bool, SdkError]:
        return await self._on_disk(self._delete)

    async def has_saved_state(self) -> Result[bool, SdkError]:
        return (await self._on_disk(self._read)).map(lambda saved: saved is not None)

    async def snapshot(self) -> Result[Table, SdkError]:
        """The saved attributes."""
        saved = await self._on_disk(self._read)
        return saved.map(lambda saved: _untag(saved["data"]) if saved else {})

    async def get_state_info(self) -> Result[Table | None, SdkError]:
        def describe(saved: Table | None) -> Table | None:
            return saved and {"data_keys": list(saved.pop("data")), **saved}

        return (await self._on_disk(self._read)).map(describe)

    async def _on_disk(self, operation: Callable[..., T], *args: Any) -> Result[T, SdkError]:
        try:
            if self.backend != "file":
                return Ok(operation(*args))
            return Ok(await asyncio.wrap_future(self._writer.submit(operation, *args)))
        except (OSError, *UNENCODABLE) as error:
            return Err(unusable(self.path, error))

    def _write(self, content: bytes) -> None:
        if self.backend == "file":
            replace_file(self.path, content)
        else:
            self._in_memory = content

    def _read(self) -> Table | None:
        in_file = self.backend == "file" and self.path.exists()
        content = self.path.read_bytes() if in_file else self._in_memory
        if content is None:
            return None
        saved = from_msgpack(content)
        if not isinstance(saved, dict) or not isinstance(saved.get("data"), dict):
            raise ValueError("it holds no saved state")
        return saved

    def _delete(self) -> bool:
        existed, self._in_memory = self._in_memory is not None, None
        if self.backend == "file" and self.path.exists():
            self.path.unlink()
            return True
        return existed


def _convert(custom: Any, name: str, value: Any, standard: Callable[[Any], Any]) -> Any:
    converted = custom(name, value) if custom else None
    return standard(value) if converted is None else converted


def _tag(value: Any) -> Any:
    if isinstance(value, Enum):
        enum_class = f"{type(value).__module__}.{type(value).__qualname__}"
        return {_TYPE: "enum", _VALUE: _tag(value.value), "enum_class": enum_class}
    if isinstance(value, dict):
        return {key: _tag(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_tag(item) for item in value]
    for tag, (special, write, _) in _SPECIAL.items():
        if isinstance(value, special):
            return {_TYPE: tag, _VALUE: _tag(write(value))}
    return value


def _untag(value: Any) -> Any:
    if isinstance(value, list):
        return [_untag(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(_TYPE) == "enum":
        return _enum_member(value["enum_class"], _untag(value[_VALUE]))
    if value.get(_TYPE) in _SPECIAL:
        return _SPECIAL[value[_TYPE]][2](_untag(value[_VALUE]))
    return {key: _untag(item) for key, item in value.items()}


def _hashable(item: Any) -> Any:
    return tuple(map(_hashable, item)) if isinstance(item, list) else item


def _enum_member(enum_class: str, value: Any) -> Any:
    """Look only in modules that are loaded: a file must not choose what is imported."""
    parts = enum_class.split(".")
    for split in range(len(parts) - 1, 0, -1):
        found: object = sys.modules.get(".".join(parts[:split]))
        for name in parts[split:]:
            found = getattr(found, name, None)
        if isinstance(found, type) and issubclass(found, Enum):
            return next((member for member in found if _tag(member.value) == _tag(value)), value)
    return value
