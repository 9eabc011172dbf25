"""What the user has decided about each plugin. It outlasts restarts and upgrades."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from nekohost.support.errors import Code, HostError
from nekohost.support.json_file import JsonFile

PrivateStore: TypeAlias = Literal["conversations", "memory", "frames"]
ApprovalSetting: TypeAlias = Literal["allow", "ask", "deny"]


DailyTokens = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class Preference(msgspec.Struct, frozen=True, omit_defaults=True):
    """None leaves the choice to the plugin's manifest."""

    enabled: bool | None = None
    auto_start: bool | None = None
    denied_stores: tuple[PrivateStore, ...] = ()
    memory_limit_mb: Annotated[int, msgspec.Meta(ge=16)] | None = None
    approval: ApprovalSetting | None = None
    """Whether an AI may run its tools. None leaves that to the defaults."""
    tool_approvals: dict[str, ApprovalSetting] = {}
    """The same for single tools, by entry id."""
    daily_tokens: DailyTokens | None = None
    """Its budget for the user's models. None is the default budget."""


_NO_PREFERENCE = Preference()
_IF_DELETED = "Deleting it lets the plugins that you disabled, and the tools that you denied, run."


class Preferences:
    def __init__(self, path: Path) -> None:
        self._file = JsonFile(path, dict[str, Preference], _IF_DELETED)
        self.load = self._file.load

    def __contains__(self, plugin_id: str) -> bool:
        return plugin_id in self._file.items

    def of(self, plugin_id: str) -> Preference:
        return self._file.items.get(plugin_id, _NO_PREFERENCE)

    async def change(self, plugin_id: str, /, **changes: Any) -> None:
        known = Preference.__struct_fields__
        if unknown := changes.keys() - set(known):
            message = f"{min(unknown)[:64]!r} is no preference. Use one of {', '.join(known)}."
            raise HostError(Code.VALIDATION_ERROR, message)

        def changed(old: Preference | None) -> Preference:
            fields = msgspec.structs.asdict(old or _NO_PREFERENCE) | changes
            try:
                return msgspec.convert(fields, Preference)
            except msgspec.ValidationError as error:
                raise HostError(Code.VALIDATION_ERROR, f"{error}.") from error

        await self._file.update(plugin_id, changed)

    def copy(self, former_id: str, plugin_id: str) -> None:
        """For a plugin that has a new id. `save` it before that runs."""
        self._file.stage(plugin_id, self._file.items.get(former_id))

    async def save(self) -> None:
        await self._file.flush()

    async def forget(self, plugin_id: str) -> None:
        await self._file.update(plugin_id, lambda _: None)
