"""What the user has decided about each plugin. It outlasts restarts and upgrades."""

import asyncio
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text, write_atomically

PrivateStore: TypeAlias = Literal["conversations", "memory", "frames"]


class Preference(msgspec.Struct, frozen=True, omit_defaults=True):
    """None leaves the choice to the plugin's manifest."""

    enabled: bool | None = None
    auto_start: bool | None = None
    denied_stores: tuple[PrivateStore, ...] = ()
    memory_limit_mb: Annotated[int, msgspec.Meta(ge=16)] | None = None


_NO_PREFERENCE = Preference()


class Preferences:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saving = asyncio.Lock()
        self._by_plugin: dict[str, Preference] = {}

    def __contains__(self, plugin_id: str) -> bool:
        return plugin_id in self._by_plugin

    def load(self) -> None:
        """Call it once the data folder is locked: until then another host may change the file."""
        try:
            text = read_text(self._path) if self._path.exists() else "{}"
            self._by_plugin = msgspec.json.decode(text, type=dict[str, Preference])
        except msgspec.DecodeError as error:
            message = f"{self._path}: {error}. Correct or delete it."
            raise HostError(Code.INVALID_FILE, message) from error

    def of(self, plugin_id: str) -> Preference:
        return self._by_plugin.get(plugin_id, _NO_PREFERENCE)

    async def change(self, plugin_id: str, /, **changes: Any) -> None:
        known = Preference.__struct_fields__
        if unknown := changes.keys() - set(known):
            message = f"{min(unknown)[:64]!r} is no preference. Use one of {', '.join(known)}."
            raise HostError(Code.VALIDATION_ERROR, message)
        async with self._saving:
            try:
                fields = {**msgspec.structs.asdict(self.of(plugin_id)), **changes}
                preference = msgspec.convert(fields, Preference)
            except msgspec.ValidationError as error:
                raise HostError(Code.VALIDATION_ERROR, f"{error}.") from error
            await self._save({**self._by_plugin, plugin_id: preference})

    async def forget(self, plugin_id: str) -> None:
        async with self._saving:
            await self._save({id: each for id, each in self._by_plugin.items() if id != plugin_id})

    async def _save(self, by_plugin: dict[str, Preference]) -> None:
        if by_plugin != self._by_plugin:
            content = msgspec.json.format(msgspec.json.encode(by_plugin))
            await asyncio.to_thread(write_atomically, self._path, content)
            self._by_plugin = by_plugin
