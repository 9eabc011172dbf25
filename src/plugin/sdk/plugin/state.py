"""Saved state: the attributes that a plugin lists in `__freezable__`, kept across restarts."""

import sys
import time
from collections.abc import Container
from pathlib import Path
from typing import Any

from msgspec import Raw, msgpack

from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_msgpack, to_msgpack
from plugin.sdk.plugin.errors import SdkError, TransportError, ValidationError
from plugin.sdk.plugin.results import Err, Ok, Result
from plugin.sdk.plugin.state_file import StateFile
from plugin.sdk.plugin.state_values import decode, encode
from plugin.sdk.plugin.store import unusable

_UNREADABLE = (*UNENCODABLE, LookupError, AttributeError, ArithmeticError)


class PluginState:
    def __init__(self, *, plugin_id: str, path: Path, backend: str) -> None:
        self.plugin_id = plugin_id
        self.path = path
        self.backend = backend
        self.file = StateFile(path, on_disk=backend == "file")
        self._modules_at_start: Container[str] | None = None

    async def save(self, instance: object) -> Result[bool, SdkError]:
        if self.backend == "off":
            reason = 'Nothing was saved: set plugin_state.backend = "file" in plugin.toml.'
            return Err(TransportError(reason))
        self.file.is_consumed = False  # Should this fail, the old state is the best there is.
        data = {}
        for name in getattr(instance, "__freezable__", ()):
            try:
                if hasattr(instance, name):
                    data[name] = Raw(self._serialized(instance, name))
            except UNENCODABLE as error:
                reason = f"The state was not saved, because of self.{name}: {error}."
                return Err(ValidationError(f"{reason} Convert it in __freeze_serialize__."))
        saved = {"version": 1, "plugin_id": self.plugin_id, "saved_at": time.time(), "data": data}
        return (await self.file.write(msgpack.encode(saved))).map(lambda _: True)

    async def load(self, instance: object) -> Result[bool, SdkError]:
        """Set the saved attributes on `instance`. False if nothing is saved."""
        if self._modules_at_start is None:  # The first load is the host's, before `startup`.
            self._modules_at_start = frozenset(sys.modules)
        saved = await self._read()
        if isinstance(saved, Err):
            return saved
        if saved.value is None:
            return Ok(False)
        wanted = getattr(instance, "__freezable__", ())
        values = self._decoded({k: v for k, v in saved.value["data"].items() if k in wanted})
        if isinstance(values, Err):
            return values
        convert = getattr(instance, "__freeze_deserialize__", None)
        for name, value in values.value.items():
            converted = convert(name, value) if convert else None
            setattr(instance, name, value if converted is None else converted)
        return Ok(True)

    async def clear(self) -> Result[bool, SdkError]:
        existed = self.file.exists()
        return (await self.file.write(None)).map(lambda _: existed)

    async def has_saved_state(self) -> Result[bool, SdkError]:
        return (await self._read()).map(lambda saved: saved is not None)

    async def snapshot(self) -> Result[Table, SdkError]:
        """The saved attributes."""
        saved = await self._read()
        if isinstance(saved, Err):
            return saved
        return self._decoded(saved.value["data"] if saved.value else {})

    async def get_state_info(self) -> Result[Table | None, SdkError]:
        def describe(saved: Table | None) -> Table | None:
            return saved and {"data_keys": list(saved.pop("data")), **saved}

        return (await self._read()).map(describe)

    def _serialized(self, instance: object, name: str) -> bytes:
        value = getattr(instance, name)
        convert = getattr(instance, "__freeze_serialize__", None)
        converted = convert(name, value) if convert else None
        if converted is not None and converted is not value:
            if hasattr(instance, "__freeze_deserialize__"):
                return to_msgpack(converted)  # Converters written for N.E.K.O expect plain data.
            value = converted
        return msgpack.encode(encode(value, self._modules_at_start or sys.modules))

    def _decoded(self, data: Table) -> Result[Table, SdkError]:
        values: dict[str, Any] = {}
        for name, saved in data.items():
            try:
                values[name] = decode(saved)
            except _UNREADABLE as error:
                reason = f"self.{name} cannot be restored ({type(error).__name__}: {error})"
                return Err(unusable(self.path, ValueError(reason)))
        return Ok(values)

    async def _read(self) -> Result[Table | None, SdkError]:
        try:
            content = await self.file.read()
            if content is None:
                return Ok(None)
            saved = from_msgpack(content)
            if not isinstance(saved, dict) or not isinstance(saved.get("data"), dict):
                raise ValueError("it holds no saved state")
        except (OSError, *UNENCODABLE) as error:
            return Err(unusable(self.path, error))
        return Ok(saved)
