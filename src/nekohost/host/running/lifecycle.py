"""Starting and stopping the host's plugins, in the order that their dependencies ask for."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nekohost.host.manifest import read_manifest
from nekohost.host.plugins.dependencies import await_dependencies, prerequisites
from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.host.running.launch import LaunchPlan, plan_launch, reread_manifest
from nekohost.host.running.processes import Launcher
from nekohost.host.running.supervisor import Supervisor, Surroundings
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Notice, Problem, Request

if TYPE_CHECKING:
    from nekohost.host.host import Host


class Lifecycle:
    def __init__(self, host: "Host", *, spawn: bool) -> None:
        self._host = host
        self._spawn = spawn
        self._note = host.bus.note_lifecycle
        self._one_at_a_time: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._up: set[str] = set()
        self._is_open = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Plugins can be created inside this block. At its end they are all stopped."""
        services = self._host.services
        self._surroundings = surround(self._plan, services.serve, services.on_notice)
        self._is_open = True
        try:
            with self._host.signals.plugin_changed.connected(self._note_status):
                yield
        finally:
            self._is_open = False
            self._note("server_shutdown_begin")
            await stop_in_order(list(filter(_is_local, self._host.plugins)), self.stop)
            await self._surroundings.launcher.close()
            self._note("server_shutdown_complete")

    def create(self, plugin_id: str, folder: Path) -> Plugin:
        host = self._host
        plugin = Plugin(plugin_id, folder, host.layout, host.preferences, host.signals)
        plugin.runner = Supervisor(plugin, self._surroundings)
        self._note("plugin_loaded", plugin_id)
        return plugin

    async def start(self, plugin: Plugin, *, restart: bool) -> Plugin:
        if _is_local(plugin) and (restart or not plugin.is_up):
            plugin = await self._reread(plugin)
        if not plugin.enabled:
            await self.stop(plugin)  # Its manifest may have changed while it ran.
            message = f"Plugin '{plugin.id}' is disabled. Enable it in the manager."
            raise HostError(Code.PLUGIN_DISABLED, message)

        async def begin() -> None:
            if restart or plugin.status is Status.CRASHED:
                await plugin.runner.stop(to_restart=True)
            if not self._is_open:
                plugin.set_status(Status.STOPPED)
                raise HostError(Code.NOT_READY, "The host is closed.")
            plugin.runner.start()

        starting = "plugin_start_skipped" if plugin.is_up else "plugin_start_requested"
        self._note("plugin_reload_requested" if restart else starting, plugin.id)
        await self._operate(plugin, begin)
        await plugin.settled()
        if not plugin.is_up:
            problem = plugin.problem or Problem(f"Plugin '{plugin.id}' was stopped as it started.")
            raise HostError(problem.code, problem.message, traceback=problem.traceback)
        if restart:
            self._note("plugin_reloaded", plugin.id)
        return plugin

    async def stop(self, plugin: Plugin) -> None:
        async def end() -> None:
            if plugin.status not in (Status.STOPPED, Status.LOAD_FAILED):
                self._note("plugin_stop_requested", plugin.id)
                await plugin.runner.stop()

        await self._operate(plugin, end)
        plugin.log.flush()

    async def remove(self, plugin: Plugin) -> None:
        await self.stop(plugin)
        self._host.plugins.discard(plugin)
        self._note("plugin_deleted", plugin.id)
        self._host.signals.plugin_removed.emit(plugin)

    async def _operate(self, plugin: Plugin, operation: Callable[[], Awaitable[None]]) -> None:
        async def in_turn() -> None:
            async with self._one_at_a_time[plugin.id]:
                await operation()

        await asyncio.shield(in_turn())  # A caller that gives up must not leave it half done.

    async def _plan(self, plugin: Plugin) -> LaunchPlan:
        host = self._host
        reread_manifest(plugin)
        await await_dependencies(plugin, host.plugins)
        config, names = plugin.config.snapshot(), host.conversation.names
        return await plan_launch(
            plugin, host.layout, host.environ, config, names, spawn=self._spawn
        )

    async def _reread(self, plugin: Plugin) -> Plugin:
        """A plugin with a broken manifest goes by its folder's name, until that is mended."""
        try:
            manifest = read_manifest(plugin.folder)
            if manifest.id == plugin.id:
                plugin.adopt(manifest)
                return plugin
        except HostError:
            return plugin  # The start meets the same fault, and records it.
        await self.remove(plugin)
        renamed = self._host.plugins.add_folder(plugin.folder)
        renamed.always_starts = plugin.always_starts
        return renamed

    def _note_status(self, plugin: Plugin) -> None:
        if plugin.is_up != (plugin.id in self._up):
            self._up ^= {plugin.id}
            self._note("plugin_started" if plugin.is_up else "plugin_stopped", plugin.id)


def surround(
    plan: Callable[[Plugin], Awaitable[LaunchPlan]],
    serve: Callable[[Plugin, Request[Any]], Awaitable[object]],
    hear: Callable[[Plugin, Notice], None],
) -> Surroundings:
    """What the supervisors of one machine share. Close its launcher after the last of them."""
    loading = asyncio.Semaphore(4 * (os.cpu_count() or 1))
    return Surroundings(Launcher(), loading, plan, serve, hear)


async def stop_in_order(plugins: list[Plugin], stop: Callable[[Plugin], Awaitable[None]]) -> None:
    """Each is stopped as soon as those that depend on it have been."""
    needs = prerequisites(plugins)

    async def in_turn(plugin: Plugin) -> None:
        for dependent in [id for id, needed in needs.items() if plugin.id in needed]:
            await stops[dependent]
        await stop(plugin)

    stops = {plugin.id: asyncio.create_task(in_turn(plugin)) for plugin in plugins}
    await asyncio.gather(*stops.values())


def _is_local(plugin: Plugin) -> bool:
    return isinstance(plugin.runner, Supervisor)
