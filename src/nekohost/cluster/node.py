"""`Node`: runs plugins on this machine for a host on another."""

import asyncio
import logging
import os
import socket
from contextlib import AsyncExitStack

from nekohost.cluster.agent import Agent
from nekohost.cluster.broker import Broker
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.paths import checked_path
from nekohost.host.plugins.plugin import Plugin, PluginDeps
from nekohost.host.plugins.preferences import Preferences
from nekohost.host.running.launch import LaunchPlan, LaunchPlanner
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.host.running.supervisor import SupervisorDeps
from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import lock_folder
from nekohost.support.layout import Layout
from nekohost.wire.messages import Names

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
        self._paths = [checked_path(path) for path in paths]
        self._broker = Broker(url, f"nekohost node {self.name}")
        self._replica = replica
        self._agents: dict[str, Agent] = {}
        self._names = Names()

        self._catalog = Catalog()
        self._preferences = Preferences(self.layout.preferences)
        self._grants = Grants(self.layout, self._preferences)
        self._planner = LaunchPlanner(self.layout, self._catalog, lambda: self._names)
        supervisor_deps = SupervisorDeps(
            plan_launch=self._plan_launch,
            on_request=lambda plugin, request: self._agents[plugin.id].serve(request),
            on_notice=lambda plugin, notice: self._agents[plugin.id].on_notice(notice),
            names=lambda: self._names,
        )
        plugin_deps = PluginDeps(self.layout, self._preferences, self._grants)
        self._lifecycle = Lifecycle(self._catalog, plugin_deps, supervisor_deps)
        self.plugin_changed = plugin_deps.changed

    async def run(self) -> None:
        """Serve until cancelled. Raises `HostError` if NATS is refused, or every plugin is."""
        async with AsyncExitStack() as resources:
            resources.enter_context(lock_folder(self.layout))
            await resources.enter_async_context(self._lifecycle.running())
            plugins = await self._find_plugins()
            for plugin in plugins:
                self._agents[plugin.id] = agent = self._agent_for(plugin)
                # The log is also written here, to be read while the host is out of reach.
                resources.enter_context(plugin.log.added.connected(agent.outbox.add))
            await resources.enter_async_context(self._broker)
            resources.enter_context(self.plugin_changed.connected(self._tell_state))

            links = [asyncio.create_task(self._serve(plugin)) for plugin in plugins]
            ended = asyncio.gather(*links)
            refused = asyncio.create_task(self._broker.refused())
            try:
                await next(asyncio.as_completed([ended, refused]))
                raise HostError(Code.CONFLICT, "The host has refused every plugin of this node.")
            finally:
                await self._lifecycle.stop_all()
                await asyncio.gather(*map(self._retire, plugins))
                refused.cancel()
                ended.cancel()
                await asyncio.gather(ended, *links, return_exceptions=True)

    async def _find_plugins(self) -> list[Plugin]:
        for plugin in self._lifecycle.scan(self._paths):
            if plugin.manifest is None and plugin.problem:
                logger.error(plugin.problem.message)
                await self._lifecycle.remove(plugin.id)
        if not len(self._catalog):
            raise HostError(Code.NOT_FOUND, "There is no plugin to serve. Name a plugin's folder.")
        return list(self._catalog)

    def _agent_for(self, plugin: Plugin) -> Agent:
        def on_names(names: Names) -> None:
            self._names = names

        return Agent(
            plugin,
            self._lifecycle,
            self._grants,
            self._broker,
            self.name,
            on_names,
            replica=self._replica,
        )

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

    async def _plan_launch(self, plugin: Plugin) -> LaunchPlan:
        await plugin.reread()
        prepared = await self._agents[plugin.id].prepare()
        plugin.adopt_runtime(prepared.config.config)
        await self._preferences.change(plugin.id, memory_limit_mb=prepared.memory_limit_mb)
        await self._grants.change(plugin.id, lambda _: prepared.rights)
        return await self._planner.plan_with(plugin, prepared.config)
