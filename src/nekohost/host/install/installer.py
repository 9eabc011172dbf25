"""Installing, upgrading and uninstalling, with a running host or without one."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import ParamSpec, TypeVar

from nekohost.host.host import Host
from nekohost.host.install.installations import Installations
from nekohost.host.install.plan import (
    Action,
    InstallPlan,
    PlannedInstall,
    installed_plugins,
    plan_install,
)
from nekohost.host.libraries import discard_environments, prepare_libraries
from nekohost.host.packages.source import Package, unpack
from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import lock_folder
from nekohost.support.layout import Layout
from nekohost.support.scratch import scratch_folder

P = ParamSpec("P")
T = TypeVar("T")

_WAIT_FOR_FOLDER_SECONDS = 10


@dataclass(frozen=True)
class Installed:
    plugin_id: str
    version: str
    previous_version: str | None
    action: Action
    restarted: bool
    notes: list[str]


@dataclass(frozen=True)
class Uninstalled:
    plugin_id: str
    message: str
    left_behind: list[str] = field(default_factory=list)
    """The files that were to be deleted and could not be."""


class Installer:
    """Give it the `Host` that has the data folder open or, if none has, the folder's `Layout`."""

    def __init__(self, target: Host | Layout) -> None:
        self._host = target if isinstance(target, Host) else None
        self._layout = target.layout if isinstance(target, Host) else target
        self._installations = Installations(self._layout)
        self._one_at_a_time = asyncio.Lock()

    async def plan(self, source: Path, label: str | None = None) -> InstallPlan:
        """What `install` would do. `label` is the name of `source` in messages."""
        async with self._unpacked(source, label) as package:
            return await self._plan(package)

    async def install(
        self, source: Path, report: Callable[[str], None], label: str | None = None
    ) -> list[Installed]:
        """Installs a package, bundle, zip or folder, and its libraries.

        None of its code runs, unless it replaces a plugin that was running. Raises `HostError`,
        with what was installed before still in place.
        """
        async with self._unpacked(source, label) as package:
            _refuse_if_blocked(await self._plan(package))
            for manifest in package.plugins:
                environments = self._layout.environments
                await prepare_libraries(
                    manifest.id, manifest.folder, environments, report, retry=True
                )
            async with self._exclusively():
                plan = await self._plan(package)  # The libraries may have taken minutes.
                _refuse_if_blocked(plan)
                steps = zip(plan.plugins, package.plugins, strict=True)
                return [await self._put(step, each.folder, report) for step, each in steps]

    async def uninstall(self, plugin_id: str, *, remove_data: bool = False) -> Uninstalled:
        """Stops the plugin and removes its code. `remove_data` also works on one that is gone."""
        storage = self._layout.storage_dir(plugin_id)
        async with self._exclusively():
            if folder := self._served().get(plugin_id):
                node = self._host and self._host.plugins[plugin_id].node
                source = f"the node {node}" if node else folder
                message = f"{plugin_id} is not installed: the host serves it from {source}."
                raise HostError(Code.CONFLICT, message)
            if installed := installed_plugins(self._layout).get(plugin_id):
                await self._remove(plugin_id, installed[0], keep_own=not remove_data)
            elif not remove_data or plugin_id not in [p.name for p in storage.parent.glob("*")]:
                message = f"No plugin {plugin_id[:200]!r} is installed. See `nekohost list`."
                raise HostError(Code.PLUGIN_NOT_FOUND, message)
            elif self._host and self._host.plugins.get(plugin_id):
                await self._host.stop(plugin_id)  # An example, which has its data here too.
            if not remove_data:
                kept = f" Its settings and data are kept in {storage}." if storage.exists() else ""
                return Uninstalled(plugin_id, f"{plugin_id} is uninstalled.{kept}")
            left = await _in_thread(self._installations.remove_data, plugin_id)
        names = list(map(str, left))
        outcome = (
            "\n".join(["but these could not be deleted:", *names]) if left else "with its data."
        )
        return Uninstalled(plugin_id, f"{plugin_id} is uninstalled, {outcome}", names)

    async def _put(
        self, step: PlannedInstall, staged: Path, report: Callable[[str], None]
    ) -> Installed:
        host = self._host
        plugin = host and host.plugins.get(step.plugin_id)
        resumes = bool(plugin and plugin.enabled and _is_meant_to_run(plugin))
        if plugin and resumes:
            report(f"Restarting {plugin.id}")
            await plugin.runner.stop(to_restart=True)  # Calls wait, instead of being refused.
        try:
            notes = await _in_thread(self._installations.place, step.plugin_id, staged)
        except HostError:
            if plugin and resumes:
                plugin.runner.start()
            raise
        if host:
            plugin = self._list(host, step.plugin_id)
            if resumes and not plugin.enabled:  # The new manifest has switched it off.
                resumes = False
                await host.stop(plugin.id)
            if resumes:
                await _restart(host, plugin)
                notes += [plugin.problem.message] if plugin.problem else []
        notes = [*step.warnings, *notes]
        return Installed(
            step.plugin_id, step.version, step.current_version, step.action, resumes, notes
        )

    def _list(self, host: Host, plugin_id: str) -> Plugin:
        folder = self._installations.folder(plugin_id)
        plugin = host.plugins.get(plugin_id)
        if plugin is None:
            return host.plugins.add_folder(folder)
        plugin.folder, plugin.trial.failure = folder, None
        host.plugins.refresh(plugin)
        return plugin

    async def _remove(self, plugin_id: str, folder: Path, *, keep_own: bool) -> None:
        host = self._host
        listed = [plugin.id for plugin in host.plugins if plugin.folder == folder] if host else []
        if host and listed:
            await host.stop(listed[0])
        await _in_thread(self._installations.remove, plugin_id, folder, keep_own=keep_own)
        if host and listed:
            await host.remove(listed[0])
        await _in_thread(discard_environments, plugin_id, self._layout.environments)
        self._layout.last_handlers(plugin_id).unlink(missing_ok=True)
        if host:
            host.plugins.scan(host.fallback_paths)

    async def _plan(self, package: Package) -> InstallPlan:
        return await _in_thread(plan_install, package, self._layout, self._served())

    def _served(self) -> dict[str, Path]:
        """The plugins that the host has from elsewhere, and that do not give way."""
        if self._host is None:
            return {}
        ours = [self._layout.installed, *self._host.fallback_paths]
        return {
            plugin.id: plugin.folder
            for plugin in self._host.plugins
            if not any(map(plugin.folder.is_relative_to, ours))
        }

    @asynccontextmanager
    async def _unpacked(self, source: Path, label: str | None) -> AsyncIterator[Package]:
        with ExitStack() as cleanup:
            scratch = cleanup.enter_context(scratch_folder(self._layout.installations))
            try:
                yield await _in_thread(unpack, source, scratch, label)
            finally:
                await _in_thread(cleanup.close)

    @asynccontextmanager
    async def _exclusively(self) -> AsyncIterator[None]:
        async with self._one_at_a_time:
            with ExitStack() as held:
                if self._host is None:
                    await _take_folder(self._layout, held)
                    self._installations.recover()
                yield


async def _in_thread(function: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    """Even if cancelled, waits for the thread: its files must not be cleared away under it."""
    work = asyncio.create_task(asyncio.to_thread(function, *args, **options))
    try:
        return await asyncio.shield(work)
    finally:
        await asyncio.wait([work])


async def _take_folder(layout: Layout, held: ExitStack) -> None:
    """Another install holds the data folder for a moment only, and a host for good."""
    deadline = time.monotonic() + _WAIT_FOR_FOLDER_SECONDS
    while True:
        try:
            return held.enter_context(lock_folder(layout))
        except HostError as error:
            if error.code != Code.CONFLICT or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.05)


async def _restart(host: Host, plugin: Plugin) -> None:
    try:
        await host.reload(plugin.id)
        outcome = "The earlier version is running again."
    except HostError as error:
        if plugin.trial.failure is None:
            raise
        outcome = f"The earlier version is back, but does not start either: {error}"
    if failure := plugin.trial.failure:
        message = f"{failure.message}\n{outcome}"
        raise HostError(Code.PLUGIN_UPGRADE_ROLLED_BACK, message, traceback=failure.traceback)


def _is_meant_to_run(plugin: Plugin) -> bool:
    """One that has failed is too: the upgrade may be its cure."""
    return plugin.status not in (Status.STOPPED, Status.STOPPING)


def _refuse_if_blocked(plan: InstallPlan) -> None:
    if reasons := [step.reason for step in plan.plugins if step.reason]:
        raise HostError(Code.CONFLICT, "\n".join(reasons))
