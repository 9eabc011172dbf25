"""`Host`: the whole plugin host, as one object that an application can embed."""

import asyncio
import os
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from nekohost.host.bus.stores import Bus
from nekohost.host.calls.calls import Calls
from nekohost.host.calls.runs import Run
from nekohost.host.config import Config
from nekohost.host.install.installations import Installations
from nekohost.host.manifest import MANIFEST_NAME
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.host.plugins.preferences import Preferences
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.host.running.memory_guard import guarding_memory
from nekohost.host.services.conversation import Conversation
from nekohost.host.services.media import Media
from nekohost.host.services.services import Services
from nekohost.host.signals import Signals
from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import lock_folder
from nekohost.support.layout import Layout
from nekohost.wire.messages import ApplyConfig, ConfigSnapshot, Problem, Table

CONFIG_CHANGE_SECONDS = 30


class Host:
    """Runs the installed plugins and those in `paths`, each in a process of its own.

        async with Host("plugins/hello") as host:
            print(await host.call("hello", "greet", {"name": "Ada"}))

    A path is a plugin, which always starts, or a folder of plugins, where `auto_start` decides.
    `data` is the folder for their config, storage and logs. With `spawn`, each worker is a fresh
    interpreter, as it always is on Windows. Use a host from one event loop only.
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        data: str | os.PathLike[str] | None = None,
        spawn: bool = False,
    ) -> None:
        self.layout = Layout(data)
        self.paths = [checked_path(path) for path in paths]
        self.fallback_paths: list[Path] = []
        """Plugins that yield to an installed one of the same id."""
        self.environ: dict[str, str] = {}
        """Added to each worker's environment."""

        self.signals = Signals()
        self.preferences = Preferences(self.layout.preferences)
        self.plugins = Catalog(lambda id, folder: self._lifecycle.create(id, folder))
        self.bus = Bus()
        self.media = Media()
        self.calls = Calls(self.plugins, self.bus, self.signals)
        self.conversation = Conversation(self.plugins, self.bus, self.calls)

        self.services = Services(self)
        self._lifecycle = Lifecycle(self, spawn=spawn)
        self._resources = AsyncExitStack()

    # The host's own life

    async def __aenter__(self) -> Self:
        try:
            await self.open()
            await self.ready()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def open(self, *, start: bool = True) -> None:
        """Take the data folder, find the plugins and begin to start them. Calls may follow."""
        self._resources.enter_context(lock_folder(self.layout))
        self.bus.note_lifecycle("server_startup_begin")
        await self._resources.enter_async_context(self._lifecycle.running())
        await self._resources.enter_async_context(guarding_memory(self.signals))
        Installations(self.layout).recover()
        self.plugins.scan([*self.paths, self.layout.installed, *self.fallback_paths])
        if start:
            self.start_wanted()

    def start_wanted(self, plugins: Iterable[Plugin] | None = None) -> None:
        """Begin to start the stopped plugins that are meant to start with the host."""
        for plugin in self.plugins if plugins is None else plugins:
            wanted = plugin.enabled and (plugin.always_starts or plugin.auto_start)
            if wanted and plugin.status is Status.STOPPED:
                plugin.runner.start()

    def add_paths(self, *paths: str | os.PathLike[str]) -> None:
        """Serve more paths on an open host, as if they had been given at first."""
        new = [path for path in map(checked_path, paths) if path not in self.paths]
        known = set(self.plugins)
        self.paths += new
        self.plugins.scan(new)
        self.start_wanted([plugin for plugin in self.plugins if plugin not in known])

    async def ready(self) -> None:
        """Wait until every plugin that is starting has started or failed."""
        for plugin in self.plugins:
            await plugin.settled()
        self.bus.note_lifecycle("server_startup_ready")

    async def close(self) -> None:
        await self._resources.aclose()

    # Calls

    async def call(
        self,
        plugin_id: str,
        entry_id: str,
        args: Table | None = None,
        *,
        timeout: float | None = None,
        context: Table | None = None,
    ) -> Any:
        """Return the entry's data, as JSON data, or raise `HostError`."""
        run = Run(plugin_id, entry_id, args or {}, timeout=timeout, context=context or {})
        return (await self.calls.perform(run)).data()

    # Plugins

    async def start(self, plugin_id: str) -> Plugin:
        """Return once the plugin is running, or raise `HostError` with the reason why not."""
        return await self._lifecycle.start(self.plugins[plugin_id], restart=False)

    async def reload(self, plugin_id: str) -> Plugin:
        """Stop it, and start it on the code that is now on disk. Calls made meanwhile wait."""
        return await self._lifecycle.start(self.plugins[plugin_id], restart=True)

    async def stop(self, plugin_id: str) -> None:
        """Return once the plugin's process, and every process that it started, has ended."""
        await self._lifecycle.stop(self.plugins[plugin_id])

    async def remove(self, plugin_id: str) -> None:
        """Stop a plugin and take it off the list. Its files stay."""
        await self._lifecycle.remove(self.plugins[plugin_id])

    async def set_preference(self, plugin_id: str, **changes: Any) -> None:
        """Save `enabled`, `auto_start`, `denied_stores` or `memory_limit_mb` for a plugin."""
        plugin = self.plugins[plugin_id]
        await self.preferences.change(plugin.id, **changes)
        plugin.changed()
        if not plugin.enabled:
            await self.stop(plugin.id)

    # Config

    async def update_config(self, plugin_id: str, patch: Table) -> Problem | None:
        """Merge `patch` into a plugin's saved config. See `configure`."""
        return await self.configure(plugin_id, lambda config: config.update(patch))

    async def configure(self, plugin_id: str, change: Callable[[Config], object]) -> Problem | None:
        """Save a change, and tell the plugin if it runs. Returns why it could not take it."""
        plugin = self.plugins[plugin_id]
        snapshot = await self.save_config(plugin, change)
        await plugin.settled()
        if not plugin.is_up:
            return None
        try:
            async with asyncio.timeout(CONFIG_CHANGE_SECONDS):
                return await plugin.runner.request(ApplyConfig(snapshot))
        except (HostError, TimeoutError) as error:
            return Problem(f"config_change did not finish: {str(error) or 'it timed out'}")

    async def save_config(
        self, plugin: Plugin, change: Callable[[Config], object]
    ) -> ConfigSnapshot:
        """Save a change without telling the plugin, as for a change of its own."""

        def save(config: Config) -> ConfigSnapshot:
            with config.lock:
                change(config)
                return config.snapshot()

        try:
            async with plugin.config_turn:
                snapshot = await asyncio.to_thread(save, plugin.config)
        except HostError as error:
            plugin.log.note("WARNING", f"The config was not saved: {error}")
            raise
        plugin.changed()
        return snapshot


def checked_path(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser().resolve()
    folder = folder.parent if folder.name == MANIFEST_NAME else folder
    if not folder.is_dir():
        raise HostError(
            Code.NOT_FOUND, f"{folder} is not a plugin's folder, nor a folder of plugins."
        )
    return folder
