"""Saving a plugin's config, and telling the plugin of a change that it did not make itself."""

import asyncio
from collections.abc import Callable

from nekohost.host.config import Config
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import ApplyConfig, ConfigSnapshot, Problem

CONFIG_CHANGE_SECONDS = 30


class Configs:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    async def change(self, plugin: Plugin, change: Callable[[Config], object]) -> Problem | None:
        """Save a change, and tell the plugin if it runs. Returns why it could not take it."""
        snapshot = await self.save(plugin, change)
        await plugin.settled()
        if not plugin.is_up:
            return None
        try:
            async with asyncio.timeout(CONFIG_CHANGE_SECONDS):
                return await plugin.link.request(ApplyConfig(snapshot))
        except (HostError, TimeoutError) as error:
            return Problem(f"config_change did not finish: {str(error) or 'it timed out'}")

    async def save(self, plugin: Plugin, change: Callable[[Config], object]) -> ConfigSnapshot:
        def save(config: Config) -> ConfigSnapshot:
            self._catalog.require_open()
            if self._catalog.get(plugin.id) is not plugin:
                raise HostError(Code.PLUGIN_NOT_FOUND, f"Plugin '{plugin.id}' has been removed.")
            change(config)
            return config.snapshot()

        try:
            snapshot = await plugin.with_config(save)
        except HostError as error:
            plugin.log.note("WARNING", f"The config was not saved: {error}")
            raise
        plugin.changed()
        return snapshot
