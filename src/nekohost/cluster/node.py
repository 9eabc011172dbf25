"""`Node`: runs plugins on this machine for a host on another."""

import asyncio
import logging
import os
import socket
from contextlib import AsyncExitStack
from pathlib import Path

from nekohost.cluster.agent import Agent
from nekohost.cluster.broker import Broker
from nekohost.host.host import checked_path
from nekohost.host.manifest import RuntimeSection, read_section
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.preferences import Preferences
from nekohost.host.running.launch import LaunchPlan, plan_launch, reread_manifest
from nekohost.host.running.lifecycle import stop_in_order, surround
from nekohost.host.running.memory_guard import guarding_memory
from nekohost.host.running.supervisor import Supervisor
from nekohost.host.signals import Signals
from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import lock_folder
from nekohost.support.layout import Layout

logger = logging.getLogger(__name__)


class Node:
    """The host says when a plugin runs, and with what config. Its storage is in `data`.

    A path is a plugin, or a folder of plugins, as for `Host`. With `replica`, other nodes that say
    the same may serve the same plugins.
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        url: str,
        data: str | os.PathLike[str] | None = None,
        name: str | None = None,
        replica: bool = False,
    ) -> None:
        self.name = name or socket.gethostname()
        self.layout = Layout(data)
        self.signals = Signals()
        self.plugins = Catalog(self._create)
        self._paths = [checked_path(path) for path in paths]
        self._broker = Broker(url, f"nekohost node {self.name}")
        self._replica = replica
        self._preferences = Preferences(self.layout.preferences)
        self._agents: dict[str, Agent] = {}

    async def run(self) -> None:
        """Serve until cancelled. Raises `HostError` if NATS is refused, or every plugin is."""
        async with AsyncExitStack() as resources:
            resources.enter_context(lock_folder(self.layout))
            self._surroundings = surround(
                self._plan,
                lambda plugin, request: self._agents[plugin.id].serve(request),
                lambda plugin, notice: self._agents[plugin.id].on_notice(notice),
            )
            resources.push_async_callback(self._surroundings.launcher.close)
            self._find_plugins()
            await resources.enter_async_context(self._broker)
            resources.enter_context(self.signals.plugin_changed.connected(self._tell_state))
            await resources.enter_async_context(guarding_memory(self.signals))

            links = [asyncio.create_task(self._serve(plugin)) for plugin in self.plugins]
            ended = asyncio.gather(*links)
            refused = asyncio.create_task(self._broker.refused())
            try:
                await next(asyncio.as_completed([ended, refused]))
                raise HostError(Code.CONFLICT, "The host has refused every plugin of this node.")
            finally:
                await stop_in_order(list(self.plugins), self._retire)
                refused.cancel()
                ended.cancel()
                await asyncio.gather(ended, *links, return_exceptions=True)

    def _find_plugins(self) -> None:
        self.plugins.scan(self._paths)
        for plugin in self.plugins:
            if plugin.manifest is None and plugin.problem:
                logger.error(plugin.problem.message)
                self.plugins.discard(plugin)
        if not len(self.plugins):
            raise HostError(Code.NOT_FOUND, "There is no plugin to serve. Name a plugin's folder.")

    def _create(self, plugin_id: str, folder: Path) -> Plugin:
        plugin = Plugin(plugin_id, folder, self.layout, self._preferences, self.signals)
        plugin.runner = supervisor = Supervisor(plugin, self._surroundings)
        self._agents[plugin_id] = Agent(
            plugin, supervisor, self._broker, self.name, replica=self._replica
        )
        return plugin

    async def _serve(self, plugin: Plugin) -> None:
        try:
            await self._agents[plugin.id].run()
        except HostError as error:
            logger.error("%s is refused: %s", plugin.id, error)
            await self._agents[plugin.id].retire()

    async def _retire(self, plugin: Plugin) -> None:
        agent = self._agents[plugin.id]
        await agent.retire()
        if count := len(agent.outbox):
            logger.error("%d pushes and log lines of %s never reached the host.", count, plugin.id)

    def _tell_state(self, plugin: Plugin) -> None:
        self._agents[plugin.id].tell_state()

    async def _plan(self, plugin: Plugin) -> LaunchPlan:
        reread_manifest(plugin)
        prepared = await self._agents[plugin.id].prepare()
        runtime = prepared.config.config.get("plugin_runtime", {})
        plugin.runtime = read_section(RuntimeSection, runtime, "plugin_runtime", [])
        await self._preferences.change(plugin.id, memory_limit_mb=prepared.memory_limit_mb)
        return await plan_launch(
            plugin, self.layout, {}, prepared.config, prepared.names, spawn=False
        )
