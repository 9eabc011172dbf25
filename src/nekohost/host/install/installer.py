"""`Installer`: each change to the installed plugins, made in that plugin's turn."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from nekohost.host.install.downloads import Download
from nekohost.host.install.plan import Action, InstallPlan, PlannedInstall, plan_install
from nekohost.host.install.staging import install_libraries, unpacked
from nekohost.host.install.versions import Versions
from nekohost.host.libraries import discard_environments
from nekohost.host.packages.origin import Origin
from nekohost.host.packages.source import Package
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.paths import PluginPaths
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.preferences import Preferences
from nekohost.host.plugins.rights_views import RightView
from nekohost.host.plugins.status import Status
from nekohost.host.running.lifecycle import Lifecycle, until_running
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout, storage_key
from nekohost.support.phrases import Phrase, PhraseKey, phrase, phrases_of
from nekohost.support.tasks import run_to_end
from nekohost.wire.rights import Rights

T = TypeVar("T")


@dataclass(frozen=True)
class Installed:
    plugin_id: str
    version: str
    previous_version: str | None
    action: Action
    restarted: bool
    notes: list[str]
    phrases: dict[str, Phrase]
    """Of `notes`."""
    rights: list[RightView]
    may_ask_for: list[RightView]


@dataclass(frozen=True)
class RolledBack:
    plugin_id: str
    version: str
    abandoned_version: str
    kept_in: str
    """The folder that now has the abandoned version's code and data."""
    restarted: bool
    message: str


@dataclass(frozen=True)
class Uninstalled:
    success: bool
    plugin_id: str
    message: str
    left_behind: list[str]
    """The files that were to be deleted and could not be."""
    phrase: Phrase | None


class Installer:
    """Its methods raise `HostError`. One change is made at a time, but none waits for a start."""

    def __init__(
        self,
        layout: Layout,
        paths: PluginPaths,
        catalog: Catalog,
        preferences: Preferences,
        grants: Grants,
        lifecycle: Lifecycle,
    ) -> None:
        self._layout = layout
        self._paths = paths
        self._catalog = catalog
        self._preferences = preferences
        self._grants = grants
        self._lifecycle = lifecycle
        self._one_at_a_time = asyncio.Lock()

    async def plan(
        self, source: Path | Download, label: str | None = None, *, locale: str | None = None
    ) -> InstallPlan:
        """What `install` would do. `label` is the name of `source` in messages."""
        async with unpacked(self._layout, source, label) as package:
            return await self._plan(package, locale)

    async def install(
        self,
        source: Path | Download,
        report: Callable[[str], None],
        label: str | None = None,
        *,
        accept_rights: bool = False,
    ) -> list[Installed]:
        """Install a package, bundle, zip, folder or download, and its libraries.

        `report` gets progress. None of its code runs, unless it replaces a plugin that was running.
        An upgrade that wants more rights is refused without `accept_rights`.
        """
        async with unpacked(self._layout, source, label) as package:
            plan = await self.check(package, accept_rights)
            await install_libraries(self._layout, package, plan, report)
            return await self.install_staged(package, report, accept_rights)

    async def check(self, package: Package, accept_rights: bool) -> InstallPlan:
        """The first step of `install`, for a package that is unpacked."""
        plan = await self._plan(package)
        plan.refuse_if_blocked()
        if not accept_rights:
            plan.refuse_without_consent()
        return plan

    async def install_staged(
        self, package: Package, report: Callable[[str], None], accept_rights: bool
    ) -> list[Installed]:
        """The last step of `install`, for a package that is unpacked and has its libraries."""
        async with self._one_at_a_time:
            plan = await self.check(package, accept_rights)  # The libraries may have taken minutes.
            pairs = zip(plan.plugins, package.plugins, strict=True)
            placed = [
                (it, *await self._place(it, each.folder, plan.origin, report)) for it, each in pairs
            ]
        return [await self._outcome(*each) for each in placed]

    def previous_version(self, plugin: Plugin) -> str | None:
        """The version that `roll_back` would return to, if there is one."""
        is_installed = plugin.folder == self._layout.installed / plugin.id
        return Versions(self._layout, plugin.id).previous_version if is_installed else None

    async def roll_back(self, plugin_id: str) -> RolledBack:
        """Return to the code and data from before the last upgrade, and keep the newer aside."""
        async with self._one_at_a_time:
            plugin = self._catalog[plugin_id]
            if await asyncio.to_thread(self.previous_version, plugin) is None:
                message = (
                    f"{plugin_id} has no earlier version to return to: it has not been upgraded"
                )
                raise HostError(Code.CONFLICT, f"{message}, or is rolled back already.")
            versions, abandoned = Versions(self._layout, plugin_id), plugin.version

            async def roll_back() -> Path:
                if plugin.version != abandoned:  # Its own failed start came first.
                    message = f"{plugin_id} {abandoned} did not start, and is rolled back already."
                    raise HostError(Code.CONFLICT, message)
                await plugin.change_files(versions.drop_reinstalls)
                await self._grants.withdraw(plugin_id, versions.new_rights)
                return await plugin.change_files(partial(versions.roll_back, abandoned))

            aside, resumed = await self._swap(versions, roll_back)
            done = (
                f"{plugin_id} is back at {plugin.version}, with the settings and data that it had "
                f"then. Those of {abandoned} are kept in {aside}."
            )
            version = plugin.version
        if resumed:
            await _await_restart(plugin, version, done)
        return RolledBack(plugin_id, version, abandoned, str(aside), resumed, done)

    async def uninstall(self, plugin_id: str, *, remove_data: bool = False) -> Uninstalled:
        """Stop the plugin and remove its code. `remove_data` also works on one that is gone."""
        plugin = self._catalog.get(plugin_id)
        if plugin and plugin.status is Status.OFFLINE and not remove_data:
            await self._lifecycle.remove(plugin_id)
            message = (
                f"{plugin_id} is taken off the list. Its code and data stay on the node "
                f"{plugin.node}. If that returns, the plugin is stopped and listed again."
            )
            return Uninstalled(True, plugin_id, message, [], None)
        async with self._one_at_a_time:
            self._catalog.require_open()
            folder = await self._folder_to_remove(plugin_id, remove_data)
            left = await run_to_end(self._remove(plugin_id, folder, remove_data))
        storage, files = self._layout.storage_dir(plugin_id), "\n".join(left)
        key: PhraseKey
        if left:
            outcome, key = f", but these could not be deleted:\n{files}", "uninstalled_in_part"
        elif remove_data:
            outcome, key = ", with its data.", "uninstalled_with_data"
        elif storage.exists():
            outcome = f". Its settings and data are kept in {storage}."
            key = "uninstalled_data_kept"
        else:
            outcome, key = ".", "uninstalled"
        message = f"{plugin_id} is uninstalled{outcome}"
        said = phrase(key, plugin=plugin_id, folder=storage, files=files)
        return Uninstalled(not left, plugin_id, message, left, said)

    async def _place(
        self,
        planned: PlannedInstall,
        staged: Path,
        origin: Origin | None,
        report: Callable[[str], None],
    ) -> tuple[list[str], Plugin | None]:
        """Gives notes for the user, and the plugin if it is being restarted."""
        id, added = planned.plugin_id, planned.added
        if (plugin := self._catalog.get(id)) and plugin.is_up:
            report(f"Restarting {id}")
        versions = Versions(self._layout, id)

        async def place() -> list[str]:
            notes = await self._change_files(id, partial(versions.place, staged, added, origin))
            # Only now, so that the code that was there never has them.
            if planned.action == "install" or id not in self._grants:
                await self._grants.grant(id, versions.folder, planned.granted)
            else:
                await self._grants.change(id, lambda old: Rights(old.granted | added, old.denied))
            return notes

        notes, resumed = await self._swap(versions, place)
        return notes, self._catalog[id] if resumed else None

    async def _outcome(
        self, planned: PlannedInstall, notes: list[str], restarting: Plugin | None
    ) -> Installed:
        id, version = planned.plugin_id, planned.version
        if restarting:
            way_back = f" `nekohost rollback {id}` undoes that." * bool(planned.current_version)
            await _await_restart(restarting, version, f"{id} {version} is installed.{way_back}")
            notes += [restarting.problem.phrased] if restarting.problem else []
        return Installed(
            plugin_id=id,
            version=version,
            previous_version=planned.current_version,
            action=planned.action,
            restarted=restarting is not None,
            notes=[*planned.warnings, *notes],
            phrases=phrases_of([*planned.warnings, *notes]),
            rights=planned.rights,
            may_ask_for=planned.may_ask_for,
        )

    async def _change_files(self, plugin_id: str, change: Callable[[], T]) -> T:
        plugin = self._catalog.get(plugin_id)
        return await (plugin.change_files(change) if plugin else asyncio.to_thread(change))

    async def _swap(self, versions: Versions, change: Callable[[], Awaitable[T]]) -> tuple[T, bool]:
        """Even if cancelled, this waits for the change: its files must not vanish under it."""
        folder = versions.folder
        return await run_to_end(self._lifecycle.swap(folder.name, folder, change))

    async def _folder_to_remove(self, plugin_id: str, remove_data: bool) -> Path | None:
        """None if only its data is there. Raises if there is nothing that may be removed."""
        if folder := self._served().get(plugin_id):
            node = self._catalog[plugin_id].node
            remedy = "Once that is offline, uninstall it without --remove-data"
            source = f"the node {node}. {remedy}" if node else folder
            message = f"{plugin_id} is not installed: the host serves it from {source}."
            raise HostError(Code.CONFLICT, message)
        installed = await asyncio.to_thread(self._lifecycle.identities.installed)
        others = {*installed, *(each.id for each in self._catalog)} - {plugin_id}
        sharer = next((id for id in others if storage_key(id) == storage_key(plugin_id)), None)
        if plugin_id in installed:
            if sharer and remove_data:
                message = f"{plugin_id} shares its data with {sharer}. Leave out --remove-data."
                raise HostError(Code.CONFLICT, message)
            return installed[plugin_id]
        has_data = plugin_id in [each.name for each in self._layout.storage.glob("*")]
        is_known = has_data or plugin_id in self._preferences or plugin_id in self._grants
        if remove_data and is_known and not sharer:
            return None
        message = f"No plugin {plugin_id[:200]!r} is installed. See `nekohost list`."
        raise HostError(Code.PLUGIN_NOT_FOUND, message)

    async def _remove(self, plugin_id: str, folder: Path | None, remove_data: bool) -> list[str]:
        versions, left = Versions(self._layout, plugin_id), list[Path]()

        def delete() -> None:
            if folder:
                versions.remove(folder, keep_own=not remove_data)
                discard_environments(plugin_id, self._layout.environments)
            if remove_data:
                left.extend(versions.remove_data())

        await self._lifecycle.remove(plugin_id, partial(self._change_files, plugin_id, delete))
        if remove_data:
            await self._preferences.forget(plugin_id)
            await self._grants.forget(plugin_id)
        elif folder:
            await self._grants.revoke(plugin_id, folder)
        self._lifecycle.scan(self._paths.fallback)
        return list(map(str, left))

    async def _plan(self, package: Package, locale: str | None = None) -> InstallPlan:
        self._catalog.require_open()
        layout, served = self._layout, self._served()
        installed = await asyncio.to_thread(self._lifecycle.identities.installed)
        return await asyncio.to_thread(
            plan_install, package, layout, installed, served, self._grants, locale
        )

    def _served(self) -> dict[str, Path]:
        """The plugins that the host has from elsewhere, and that do not give way."""
        return {p.id: p.folder for p in self._catalog if not self._paths.is_replaceable(p.folder)}


async def _await_restart(plugin: Plugin, version: str, done: str) -> None:
    """`done` says what has happened, for an error that would otherwise hide it."""
    try:
        await until_running(plugin)
    except HostError as error:
        if error.code != Code.PLUGIN_UPGRADE_ROLLED_BACK:
            error.message = f"{done}\nBut it is not running: {error.message}"
            error.phrase = None  # It would leave out what was done.
        raise
    if plugin.version != version:
        message = f"{plugin.id} {version} was replaced by {plugin.version} before it had started."
        raise HostError(Code.CONFLICT, message)
