"""Showing and changing one key of a plugin's config, for the user."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from nekohost.host.config.keys import ConfigKey, is_declared, read_key, set_key
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.services.configs import Change
from nekohost.wire.messages import Problem


class KeyChanged(Struct):
    profile: str
    is_new: bool
    """Neither the config nor the Settings class had the key."""
    problem: Problem | None
    """Why the running plugin could not take the change, which is saved all the same."""


async def show_key(plugin: Plugin, key: str) -> ConfigKey:
    return await plugin.with_config(lambda config: read_key(config, plugin.report.settings, key))


async def change_key(
    configure: Callable[[str, Change], Awaitable[Problem | None]],
    plugin: Plugin,
    key: str,
    text: str | None,
) -> KeyChanged:
    before, settings = await show_key(plugin, key), plugin.report.settings
    problem = await configure(plugin.id, lambda config: set_key(config, settings, key, text))
    is_new = text is not None and before.text is None and not is_declared(settings, key)
    return KeyChanged(before.profile, is_new, problem)
