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
        try:
            text = read_text(path) if path.exists() else "{}"
            self._by_plugin = msgspec.json.decode(text, type=dict[str, Preference])
        except msgspec.DecodeError as error:
            raise HostError(Code.INVALID_FILE, f"{path}: {error}. Correct or delete it.") from error

    def of(self, plugin_id: str) -> Preference:
        return self._by_plugin.get(plugin_id, _NO_PREFERENCE)

    async def change(self, plugin_id: str, **changes: Any) -> None:
        async with self._saving:
            try:
                fields = {**msgspec.structs.asdict(self.of(plugin_id)), **changes}
                updated = {**self._by_plugin, plugin_id: msgspec.convert(fields, Preference)}
            except msgspec.ValidationError as error:
                raise HostError(Code.VALIDATION_ERROR, f"{error}.") from error
            if updated != self._by_plugin:
                content = msgspec.json.format(msgspec.json.encode(updated))
                await asyncio.to_thread(write_atomically, self._path, content)
                self._by_plugin = updated
