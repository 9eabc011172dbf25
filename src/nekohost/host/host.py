"""`Host`: the whole plugin host, as one object that an application can embed."""

import os
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from typing import Any, Self

from nekohost.host.bus.stores import Bus
from nekohost.host.calls.access import AccessPolicy
from nekohost.host.calls.approvals import Approvals
from nekohost.host.calls.calls import Calls
from nekohost.host.calls.runs import Run
from nekohost.host.config import Config
from nekohost.host.install.installer import Installer
from nekohost.host.install.upgrade_policy import UpgradePolicy
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.paths import PluginPaths, checked_path
from nekohost.host.plugins.plugin import Plugin, PluginDeps
from nekohost.host.plugins.preferences import Preferences
from nekohost.host.plugins.status import Status
from nekohost.host.running.launch import LaunchPlanner
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.host.running.supervisor import SupervisorDeps
from nekohost.host.services.configs import Configs
from nekohost.host.services.conversation import Conversation
from nekohost.host.services.locale import UserLocale
from nekohost.host.services.media import Media
from nekohost.host.services.rights import RightsEditor
from nekohost.host.services.services import Services
from nekohost.host.signals import Signals
from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import lock_folder
from nekohost.support.layout import Layout
from nekohost.wire.messages import ConfigSnapshot, Names, Problem, Table


class Host:
    """Runs the installed plugins and those in `paths`, each in a process of its own.

        async with Host("plugins/hello") as host:
            print(await host.call("hello", "greet", {"name": "Ada"}))

    A path is a plugin, which always starts, or a folder of plugins, where `auto_start` decides.
    `data` is the folder for their config, storage and logs. With `spawn`, each worker is a fresh
    interpreter, as it always is on Windows and macOS. Use a host from one event loop only.
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        data: str | os.PathLike[str] | None = None,
        spawn: bool = False,
    ) -> None:
        self.layout = layout = Layout(data)
        self.paths = PluginPaths(list(map(checked_path, paths)), layout.installed)
        self.environ: dict[str, str] = {}
        """Added to each worker's environment."""

        self.preferences = Preferences(layout.preferences)
        self.grants = Grants(layout, self.preferences)
        self.plugins = catalog = Catalog()
        self.bus = Bus()
        self.media = Media()
        self.access = AccessPolicy(catalog)
        plugin_deps = PluginDeps(layout, self.preferences, self.grants)
        self.approvals = Approvals(self.preferences, plugin_deps.changed)
        self.calls = Calls(catalog, self.bus, self.access, self.approvals, layout.history)
        self.conversation = Conversation(catalog, self.bus, self.calls, self.access)
        self.locale = UserLocale(layout.locale, self.conversation)
        self._upgrade_policy = UpgradePolicy(layout, self.grants)
        self._configs = Configs(catalog, self._upgrade_policy.configs_to_return_to)
        self.services = Services(
            layout, catalog, self.bus, self.media, self.calls, self.access, self._configs
        )

        def names() -> Names:
            return self.conversation.names

        planner = LaunchPlanner(layout, catalog, names, lambda: self.environ, spawn=spawn)
        supervisor_deps = SupervisorDeps(
            plan_launch=planner.plan,
            on_request=self.services.serve,
            on_notice=self.services.on_notice,
            names=names,
            policy=self._upgrade_policy,
        )
        self.lifecycle = Lifecycle(catalog, plugin_deps, supervisor_deps, self.bus.note_lifecycle)
        self.installer = Installer(
            layout, self.paths, catalog, self.preferences, self.grants, self.lifecycle
        )
        self._rights = RightsEditor(catalog, self.grants, self.lifecycle)

        self.signals = Signals(
            plugin_changed=plugin_deps.changed,
            plugin_removed=catalog.removed,
            refused=plugin_deps.refused,
            status_reported=plugin_deps.status_reported,
            run_changed=self.calls.run_changed,
            finishing_changed=self.calls.finishing_changed,
            approval_changed=self.approvals.changed,
            pushed=self.services.pushed,
            logged=plugin_deps.logged,
        )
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
        self.locale.load()
        await self._resources.enter_async_context(self.calls.history.saved.saving())
        await self._resources.enter_async_context(self.lifecycle.running())
        self._resources.enter_context(self.plugins.removed.connected(self.services.cards.forget))
        self._upgrade_policy.recover_all()
        found = self.lifecycle.scan(self.paths)
        if start:
            self.start_wanted(found)

    def start_wanted(self, plugins: Iterable[Plugin] | None = None) -> None:
        """Begin to start the stopped plugins that are meant to start with the host."""
        self.lifecycle.auto_start(self.plugins if plugins is None else plugins)

    def add_paths(self, *paths: str | os.PathLike[str]) -> None:
        """Serve more paths on an open host, as if they had been given at first."""
        for plugin in self.lifecycle.scan(self.paths.add(paths), reads_config=False):
            self.lifecycle.read_and_auto_start(plugin)

    async def ready(self) -> None:
        """Wait until every plugin that is starting has started or failed."""
        await self.lifecycle.all_settled()

    async def close(self) -> None:
        await self._resources.aclose()

    async def set_locale(self, locale: str) -> None:
        """Save the user's language, such as "ja" or "zh-CN", and tell the plugins."""
        self.plugins.require_open()
        await self.locale.choose(locale)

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
        return await (await self.calls.perform(run)).read_data()

    # Plugins

    async def start(self, plugin_id: str) -> Plugin:
        """Return once the plugin is running, or raise `HostError` with the reason why not."""
        return await self.lifecycle.start(plugin_id)

    async def reload(self, plugin_id: str) -> Plugin:
        """Stop it, and start it on the code that is now on disk. Calls made meanwhile wait."""
        return await self.lifecycle.start(plugin_id, restart=True)

    async def stop(self, plugin_id: str) -> Problem | None:
        """Return once the plugin's process, and every process that it started, has ended.

        On a node that is out of reach, it stops when that returns. The result names such nodes.
        If no node is in reach, that is raised as a `HostError`.
        """
        await self.lifecycle.stop(plugin_id)
        plugin = self.plugins.get(plugin_id)
        if not (plugin and (plugin.link.lost_nodes or plugin.status is Status.OFFLINE)):
            return None
        message = " ".join(
            f"The node '{node}' is offline, so plugin '{plugin_id}' may still be running there. "
            "It stops when the node returns."
            for node in sorted(plugin.link.lost_nodes or [str(plugin.node)])
        )
        if plugin.status is Status.OFFLINE:
            remedy = f"If the node is gone for good, run `nekohost uninstall {plugin_id}`."
            raise HostError(Code.NOT_READY, f"{message} {remedy}")
        plugin.log.note("WARNING", message)
        return Problem(message, code=Code.NOT_READY)

    async def remove(self, plugin_id: str) -> None:
        """Stop a plugin and take it off the list. Its files stay."""
        await self.lifecycle.remove(plugin_id)

    async def set_preference(self, plugin_id: str, **changes: Any) -> None:
        """Save fields of a plugin's `Preference`, such as `enabled` or `auto_start`."""
        await self.lifecycle.set_preference(plugin_id, changes)

    async def allow(self, plugin_id: str, *rights: str) -> None:
        """Give a plugin rights, such as "network" or "read=/srv/music". It may be restarted."""
        await self._rights.allow(plugin_id, *rights)

    async def deny(self, plugin_id: str, *rights: str) -> None:
        await self._rights.deny(plugin_id, *rights)

    # Config

    async def update_config(self, plugin_id: str, patch: Table) -> Problem | None:
        """Merge `patch` into a plugin's saved config. See `configure`."""
        return await self.configure(plugin_id, lambda config: config.update(patch))

    async def configure(self, plugin_id: str, change: Callable[[Config], object]) -> Problem | None:
        """Save a change, and tell the plugin if it runs. Returns why it could not take it."""
        return await self._configs.change(self.plugins[plugin_id], change)

    async def save_config(
        self, plugin: Plugin, change: Callable[[Config], object]
    ) -> ConfigSnapshot:
        """Save a change without telling the plugin, as for a change of its own."""
        return await self._configs.save(plugin, change)
