"""The plugin's configuration. Reads come from a snapshot that the host keeps current."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, overload

from nekohost.support.errors import HostError
from nekohost.support.tasks import run_to_end
from nekohost.wire.messages import PreviewConfig, ReadConfig, Table, WriteConfig
from nekohost.wire.values import to_builtins
from plugin.sdk.plugin.errors import ValidationError
from plugin.sdk.plugin.link import ask, check_timeout

if TYPE_CHECKING:
    from plugin.sdk.plugin.context import PluginContext

_MISSING: Any = object()


class PluginConfig:
    """Methods return plain values and raise `ValidationError` or `TransportError`.

    A path is dotted, such as "search.timeout"; "" is the whole config.
    """

    def __init__(self, ctx: "PluginContext") -> None:
        self.ctx = ctx

    async def dump(self, *, timeout: float = 5.0) -> Table:
        config: Table = await self.get("", timeout=timeout)
        return config

    async def get(self, path: str, default: Any = None, *, timeout: float = 5.0) -> Any:
        check_timeout(timeout)
        return look_up(self.ctx.config_snapshot.config, path, default)

    async def require(self, path: str, *, timeout: float = 5.0) -> Any:
        value = await self.get(path, _MISSING, timeout=timeout)
        if value is _MISSING:
            raise ValidationError(f"{path} is not set. Add it to {self.ctx.runtime_config_path}.")
        return value

    @overload
    async def get_int(self, path: str, default: int, *, timeout: float = ...) -> int: ...
    @overload
    async def get_int(
        self, path: str, default: None = ..., *, timeout: float = ...
    ) -> int | None: ...
    async def get_int(self, path: str, default: Any = None, *, timeout: float = 5.0) -> Any:
        return await self._get_typed(int, path, default, timeout)

    @overload
    async def get_bool(self, path: str, default: bool, *, timeout: float = ...) -> bool: ...
    @overload
    async def get_bool(
        self, path: str, default: None = ..., *, timeout: float = ...
    ) -> bool | None: ...
    async def get_bool(self, path: str, default: Any = None, *, timeout: float = 5.0) -> Any:
        return await self._get_typed(bool, path, default, timeout)

    @overload
    async def get_str(self, path: str, default: str, *, timeout: float = ...) -> str: ...
    @overload
    async def get_str(
        self, path: str, default: None = ..., *, timeout: float = ...
    ) -> str | None: ...
    async def get_str(self, path: str, default: Any = None, *, timeout: float = 5.0) -> Any:
        return await self._get_typed(str, path, default, timeout)

    async def update(self, patch: Mapping[str, Any], *, timeout: float = 5.0) -> Table:
        """Merge `patch` into the saved config, and return the new config."""
        return await self._write(WriteConfig("update", _table(patch)), timeout)

    async def replace(self, config: Mapping[str, Any], *, timeout: float = 5.0) -> Table:
        """Make `config` all that is saved. The plugin's defaults still show through."""
        return await self._write(WriteConfig("replace", _table(config)), timeout)

    async def set(self, path: str, value: Any, *, timeout: float = 5.0) -> None:
        """Save one value. A dict replaces the table at `path`, less its keys that are None."""
        if not path:
            await self.replace(value, timeout=timeout)
            return
        patch = (
            {**_without_none(value), "__replace__": True} if isinstance(value, Mapping) else value
        )
        for key in reversed(_keys(path)):
            patch = {key: patch}
        await self.update(patch, timeout=timeout)

    async def base_dump(self, *, timeout: float = 5.0) -> Table:
        """The config without the active profile."""
        return await self._read(ReadConfig("base"), timeout)

    async def base_get(self, path: str, default: Any = None, *, timeout: float = 5.0) -> Any:
        return look_up(await self.base_dump(timeout=timeout), path, default)

    async def profile_state(self, *, timeout: float = 5.0) -> Table:
        return await self._read(ReadConfig("profiles"), timeout)

    async def profile_list(self, *, timeout: float = 5.0) -> list[str]:
        state = await self.profile_state(timeout=timeout)
        return sorted(look_up(state, "config_profiles.files", {}))

    async def profile_active(self, *, timeout: float = 5.0) -> str | None:
        state = await self.profile_state(timeout=timeout)
        active: str | None = look_up(state, "config_profiles.active", None)
        return active

    async def profile_get(self, profile_name: str, *, timeout: float = 5.0) -> Table:
        return await self._read(ReadConfig("profile", profile_name), timeout)

    async def profile_effective(
        self, profile_name: str | None = None, *, timeout: float = 5.0
    ) -> Table:
        return await self._read(ReadConfig("effective", profile_name), timeout)

    async def profile_create(
        self,
        profile_name: str,
        initial: Mapping[str, Any] | None = None,
        *,
        make_active: bool = False,
        timeout: float = 10.0,
    ) -> Table:
        """Write a profile, over any of that name. The first one becomes active regardless."""
        await self._write(WriteConfig("put_profile", _table(initial or {}), profile_name), timeout)
        if make_active:
            await self.profile_activate(profile_name, timeout=timeout)
        return await self.profile_get(profile_name, timeout=timeout)

    async def profile_update(
        self, profile_name: str, patch: Mapping[str, Any], *, timeout: float = 10.0
    ) -> Table:
        await self._write(WriteConfig("update_profile", _table(patch), profile_name), timeout)
        return await self.profile_get(profile_name, timeout=timeout)

    async def profile_delete(self, profile_name: str, *, timeout: float = 10.0) -> bool:
        existed = profile_name in await self.profile_list(timeout=timeout)
        await self._write(WriteConfig("delete_profile", profile=profile_name), timeout)
        return existed

    async def profile_activate(self, profile_name: str, *, timeout: float = 10.0) -> bool:
        await self._write(WriteConfig("activate_profile", profile=profile_name), timeout)
        return True

    async def profile_ensure_active(
        self, profile_name: str, initial: Mapping[str, Any] | None = None, *, timeout: float = 10.0
    ) -> str:
        """The active profile, whichever it is. If there is none, this one becomes it."""
        if active := await self.profile_active(timeout=timeout):
            return active
        if profile_name not in await self.profile_list(timeout=timeout):
            await self.profile_create(profile_name, initial, timeout=timeout)
        await self.profile_activate(profile_name, timeout=timeout)
        return profile_name

    async def _get_typed(self, expected: type, path: str, default: Any, timeout: float) -> Any:
        value = await self.get(path, _MISSING, timeout=timeout)
        if value is _MISSING:
            return default
        if type(value) is not expected:
            raise ValidationError(f"{path} must be of type {expected.__name__}, not {value!r}.")
        return value

    async def _read(self, request: ReadConfig, timeout: float) -> Table:
        check_timeout(timeout)
        return await ask(self.ctx.link, request, timeout)

    async def _write(self, request: WriteConfig, timeout: float) -> Table:
        """The host finishes any write that it has begun, so giving up early would misreport it."""
        check_timeout(timeout)

        async def write() -> None:
            await self._check(request)
            self.ctx.adopt_config(await ask(self.ctx.link, request, None))

        await run_to_end(write())
        return await self.dump()

    async def _check(self, request: WriteConfig) -> None:
        settings = self.ctx.declared_settings
        if not settings or (request.action == "update" and settings.section not in request.values):
            return
        changes = await ask(self.ctx.link, PreviewConfig(request, settings.section), None)
        try:
            settings.check(changes)
        except HostError as error:
            raise ValidationError(error.message, code=error.code, details=error.details) from None


def _keys(path: str) -> list[str]:
    if not isinstance(path, str) or (path and not all(path.split("."))):
        raise ValidationError(f"{path!r} is no config path. Write it as 'table.key'.")
    return path.split(".") if path else []


def look_up(config: Table, path: str, default: Any) -> Any:
    value: Any = config
    for key in _keys(path):
        if not isinstance(value, dict) or key not in value:
            return default
        value = value[key]
    # A copy, so that the plugin cannot change the snapshot.
    return to_builtins(value) if isinstance(value, dict | list) else value


def _without_none(table: Mapping[str, Any]) -> Table:
    return {
        key: _without_none(value) if isinstance(value, Mapping) else value
        for key, value in table.items()
        if value is not None
    }


def _table(value: object) -> Table:
    if not isinstance(value, Mapping):
        raise ValidationError(f"Config must be a dict, not {type(value).__name__}.")
    return dict(value)
