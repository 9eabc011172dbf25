"""`Lifecycle`: the only way to list, start, stop, swap or remove a plugin."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

from nekohost.host.manifest import Manifest
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.dependencies import prerequisites
from nekohost.host.plugins.identity import Identities, Identity
from nekohost.host.plugins.paths import plugin_folders
from nekohost.host.plugins.plugin import Plugin, PluginDeps
from nekohost.host.plugins.status import Status
from nekohost.host.running.memory_guard import guarding_memory
from nekohost.host.running.processes import Launcher
from nekohost.host.running.supervisor import Supervisor, SupervisorDeps
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import storage_key
from nekohost.support.phrases import phrased, with_phrase
from nekohost.support.tasks import Tasks
from nekohost.wire.messages import Problem

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Runner(Protocol):
    """Keeps one plugin going: the `Supervisor` of a process here, or the host's end of a node."""

    wanted: bool
    """Whether it was last told to start. A plugin that has failed is still wanted."""

    def start(self) -> None:
        """Begin to start, unless it is up. The plugin's status tells how that goes."""

    async def stop(self, *, to_restart: bool = False) -> None:
        """With `to_restart`, calls wait for the next start instead of being refused."""


RunnerT = TypeVar("RunnerT", bound=Runner)


class Lifecycle:
    """The operations on one plugin take turns, in the order in which they were asked for.

    A turn ends once a start has begun, so that a later stop can interrupt a start that hangs.
    """

    def __init__(
        self,
        catalog: Catalog,
        plugin_deps: PluginDeps,
        supervisor_deps: SupervisorDeps,
        record: Callable[[str, str | None], object] = lambda event, plugin_id: None,
    ) -> None:
        """`record` gets each event for `bus.lifecycle`."""
        self._catalog = catalog
        self._plugin_deps = plugin_deps
        self._supervisor_deps = supervisor_deps
        self._record = record
        self.identities = Identities(plugin_deps.layout, plugin_deps.grants)
        self.plugin_changed = plugin_deps.changed
        self._runners: dict[str, Runner] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._operations = Tasks()
        self._up: set[str] = set()
        self._launcher: Launcher | None = None
        """None unless plugins may be started."""
        self._has_auto_started = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Hold the data folder's lock around this. At its end every plugin here is stopped."""
        changed = self._plugin_deps.changed
        with self._catalog.opened(), changed.connected(self._record_status):
            self._record("server_startup_begin", None)
            self._plugin_deps.preferences.load()
            self._plugin_deps.grants.load()
            self._launcher = launcher = Launcher()
            try:
                async with guarding_memory(changed):
                    yield
            finally:
                self._record("server_shutdown_begin", None)
                await self.stop_all()
                await launcher.close()
                self._record("server_shutdown_complete", None)

    # Listing

    def scan(self, paths: Iterable[Path], *, reads_config: bool = True) -> list[Plugin]:
        """List the plugins in `paths`, and return the new ones. One named itself always starts."""
        self._require_open()
        known = set(self._catalog)
        for path in paths:
            for folder in plugin_folders(path):
                self.add_folder(folder, always_starts=folder == path, reads_config=reads_config)
        return [plugin for plugin in self._catalog if plugin not in known]

    def add_folder(
        self, folder: Path, *, always_starts: bool = False, reads_config: bool = True
    ) -> Plugin:
        """List the plugin in `folder`, broken or not. If its id is taken, return the holder.

        A large config holds up every call. While there may be any, pass `reads_config=False`, and
        follow with `read_and_auto_start`.
        """
        self._require_open()
        found = self.identities.of(folder)
        return self._add_local(found, always_starts=always_starts, reads_config=reads_config)

    async def add_remote(
        self,
        identity: Identity,
        node: str,
        create_runner: Callable[[Plugin], RunnerT],
        *,
        wants_to_run: bool,
    ) -> RunnerT:
        """List a plugin that `node` runs. Its folder is this machine's copy of its manifest."""

        async def add() -> RunnerT:
            self._require_open()
            if holder := self._catalog.rival_for(identity.id):
                raise HostError(Code.CONFLICT, f"There is already a plugin '{holder.id}'.")
            plugin = Plugin(*identity, self._plugin_deps, node=node, reads_config=False)
            plugin.set_status(Status.STARTING)  # Until its node has said how it is.
            self._add(plugin, runner := create_runner(plugin))
            await self._relist(plugin)
            was_stopped = plugin.preference.auto_start is False  # Its node may have missed that.
            runner.wanted = plugin.enabled and (
                plugin.auto_start or (wants_to_run and not was_stopped)
            )
            return runner

        return await self._in_turn(identity.id, add)

    async def remove(
        self, plugin_id: str, delete: Callable[[], Awaitable[object]] | None = None
    ) -> None:
        """Stop a plugin and take it off the list. `delete` runs in between."""

        async def remove() -> None:
            if (plugin := self._catalog.get(plugin_id)) and plugin.node:  # It may be listed again.
                await self._plugin_deps.preferences.change(plugin_id, auto_start=False)
            if delete is None or plugin:
                await self._stop(self._catalog[plugin_id])
            if delete:
                await delete()
            if plugin := self._catalog.get(plugin_id):
                self._unlist(plugin)

        await self._in_turn(plugin_id, remove)

    # Starts that return once the plugin runs, or raise `HostError` with the reason why not

    async def start(self, plugin_id: str, *, restart: bool = False) -> Plugin:
        """Start what is now in its folder, which may have another id."""

        async def start() -> tuple[Plugin, Problem | None]:
            self._require_open()
            plugin = self._catalog[plugin_id]
            starting = "plugin_start_skipped" if plugin.is_up else "plugin_start_requested"
            self._record("plugin_reload_requested" if restart else starting, plugin_id)
            if not plugin.node and (restart or not (plugin.is_up or plugin.is_starting)):
                plugin = await self._reread(plugin)
            if not plugin.enabled:
                await self._stop(plugin)  # Its manifest may have changed while it ran.
                message = f"Plugin '{plugin.id}' is disabled. Enable it in the manager."
                message = phrased(message, "plugin_disabled", plugin=plugin.id)
                raise HostError(Code.PLUGIN_DISABLED, message)
            if restart or plugin.status is Status.CRASHED:
                await self._runners[plugin.id].stop(to_restart=True)
            await self._start_runner(plugin)
            return plugin, plugin.failed_upgrade

        plugin, earlier_failure = await self._in_turn(plugin_id, start)
        await until_running(plugin, earlier_failure)
        if restart:
            self._record("plugin_reloaded", plugin.id)
        return plugin

    async def restart_if_wanted(self, plugin_id: str) -> None:
        """Like a reload, but a plugin that is stopped stays so."""

        async def restart() -> tuple[Plugin, Problem | None] | None:
            plugin, runner = self._catalog[plugin_id], self._runners[plugin_id]
            if not runner.wanted:
                return None
            await runner.stop(to_restart=True)
            await self._start_runner(plugin)
            return plugin, plugin.failed_upgrade

        if begun := await self._in_turn(plugin_id, restart):
            await until_running(*begun)

    # Starts that do not wait. The plugin's status tells how they go.

    async def start_nowait(self, plugin_id: str) -> None:
        """Start it as it is listed."""
        await self._in_turn(plugin_id, lambda: self._start_runner(self._catalog[plugin_id]))

    def auto_start(self, plugins: Iterable[Plugin]) -> None:
        """Start those of `plugins` that are meant to start with the host."""
        self._require_open()
        self._has_auto_started = True
        for plugin in plugins:
            if plugin.starts_with_host and not plugin.is_starting:
                self._start_if(plugin, lambda runner: not runner.wanted)

    def read_and_auto_start(self, plugin: Plugin) -> None:
        """Read a new plugin's config on a thread, and start it if that says so. Calls wait."""
        runner = self._runners[plugin.id]

        async def read_and_start() -> None:
            if runner.wanted or not plugin.is_starting:
                return  # An earlier turn has started or stopped it.
            try:
                await plugin.reread()
            except HostError as error:
                plugin.log.note("ERROR", error.message)
                plugin.set_status(Status.LOAD_FAILED, Problem.of(error))
            await (self._start_runner(plugin) if plugin.starts_with_host else runner.stop())

        plugin.set_status(Status.STARTING)
        self._queue(plugin.id, read_and_start)

    def retry_failed_start(self, plugin: Plugin) -> None:
        """Unless the plugin has been stopped since."""
        self._start_if(plugin, lambda runner: runner.wanted)

    def _start_if(self, plugin: Plugin, condition: Callable[[Runner], bool]) -> None:
        """Start an enabled plugin, if `condition` still holds once its turn comes."""

        def start() -> None:
            if self._launcher and self._catalog.get(plugin.id) is plugin and plugin.enabled:
                runner = self._runners[plugin.id]
                if condition(runner):
                    runner.start()

        async def start_in_turn() -> None:
            start()

        if self._turns[storage_key(plugin.id)].locked():
            self._queue(plugin.id, start_in_turn)
        else:
            start()  # At once, so that the very next call waits for it.

    def is_wanted(self, plugin: Plugin) -> bool:
        """Whether it is meant to be running, whatever its status."""
        if self._has_auto_started:
            return self._runners[plugin.id].wanted
        return plugin.starts_with_host

    async def all_settled(self) -> None:
        for plugin in self._catalog:
            await plugin.settled()
        self._record("server_startup_ready", None)

    async def swap(
        self, plugin_id: str, folder: Path, change: Callable[[], Awaitable[T]]
    ) -> tuple[T, bool]:
        """Stop a plugin, run `change`, and list what `folder` then holds.

        One that was meant to run is started again, also if `change` raised, and calls wait for
        it meanwhile. Returns the result of `change`, and whether such a start has begun.
        """

        async def swap() -> tuple[T, bool]:
            self._require_open()
            if (plugin := self._catalog.get(plugin_id)) is None:
                result = await change()
                identity = await asyncio.to_thread(self.identities.of, folder)
                plugin = self._add_local(identity, reads_config=False)
                if plugin.folder == folder and plugin.status is Status.STOPPED:
                    await self._relist(plugin)
                return result, False
            runner = self._runners[plugin_id]
            await runner.stop(to_restart=runner.wanted)
            try:
                result = await change()
                plugin.folder, plugin.failed_upgrade = folder, None
            finally:
                await self._relist(plugin)
                if runner.wanted:
                    await (self._start_runner(plugin) if plugin.enabled else self._stop(plugin))
            return result, runner.wanted

        return await self._in_turn(plugin_id, swap)

    # Stopping

    async def stop(self, plugin_id: str, *, to_restart: bool = False) -> None:
        """Return once its processes have ended. With `to_restart`, follow it with a start."""
        await self._in_turn(plugin_id, lambda: self._stop(self._catalog[plugin_id], to_restart))

    async def set_preference(self, plugin_id: str, changes: dict[str, Any]) -> None:
        """Save the user's choices, and stop a plugin that they disable."""

        async def change() -> None:
            self._require_open()
            plugin = self._catalog[plugin_id]
            await self._plugin_deps.grants.save()  # Or a rename would bring the old ones again.
            await self._plugin_deps.preferences.change(plugin_id, **changes)
            plugin.changed()
            if not plugin.enabled:
                await self._stop(plugin)

        await self._in_turn(plugin_id, change)

    async def stop_all(self) -> None:
        """Refuse further starts, and stop each plugin here after those that depend on it."""
        self._launcher = None
        while self._operations:
            await asyncio.wait(self._operations)
        plugins = [plugin for plugin in self._catalog if not plugin.node]
        needs = prerequisites(plugins)

        async def stop_after_dependents(plugin: Plugin) -> None:
            for dependent in [id for id, needed in needs.items() if plugin.id in needed]:
                await stops[dependent]
            await self._in_turn(plugin.id, lambda: self._stop(plugin))

        stops = {each.id: asyncio.create_task(stop_after_dependents(each)) for each in plugins}
        await asyncio.gather(*stops.values())

    # Turns

    async def _in_turn(self, plugin_id: str, operation: Callable[[], Awaitable[T]]) -> T:
        # A caller that gives up must not leave it half done.
        return await asyncio.shield(self._queue(plugin_id, operation))

    def _queue(self, plugin_id: str, operation: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        async def take_turn() -> T:
            async with self._turns[storage_key(plugin_id)]:
                return await operation()

        return self._operations.spawn(take_turn())

    # The steps that operations are made of. Their caller holds the plugin's turn.

    async def _start_runner(self, plugin: Plugin) -> None:
        if self._launcher:
            self._runners[plugin.id].start()
        else:
            await self._stop(plugin)

    async def _stop(self, plugin: Plugin, to_restart: bool = False) -> None:
        if plugin.status not in (Status.STOPPED, Status.LOAD_FAILED):
            self._record("plugin_stop_requested", plugin.id)
        await self._runners[plugin.id].stop(to_restart=to_restart)
        plugin.log.flush()

    async def _relist(self, plugin: Plugin) -> None:
        """Show what is now in the folder of a plugin that has no worker."""
        problem = None
        try:
            await plugin.reread()
        except HostError as error:
            problem = Problem.of(error)
        if not plugin.is_starting:  # A start meets the same fault, and records it.
            plugin.set_status(Status.LOAD_FAILED if problem else Status.STOPPED, problem)

    async def _reread(self, plugin: Plugin) -> Plugin:
        """If its manifest now has another id, the plugin of that id takes its place."""
        found = await asyncio.to_thread(self.identities.of, plugin.folder)
        if isinstance(error := found.manifest, HostError):
            if error.code is Code.CONFLICT:
                plugin.log.note("ERROR", error.message)
                raise error
            return plugin  # The start meets the same fault, and records it.
        if found.id == plugin.id:
            with suppress(HostError):  # Likewise.
                await plugin.reread()
            return plugin
        self._refuse_if_taken(found.id, plugin)
        await self._stop(plugin)
        self._refuse_if_taken(found.id, plugin)  # The stop may have taken seconds.
        self._unlist(plugin)
        return self._add_local(found, always_starts=plugin.always_starts)

    def _refuse_if_taken(self, new_id: str, plugin: Plugin) -> None:
        holder = self._catalog.rival_for(new_id)
        if holder and holder is not plugin:
            message = (
                f"Plugin '{plugin.id}' in {plugin.folder} cannot take the id {new_id!r}: "
                f"the plugin '{holder.id}' in {holder.folder} has it. Choose another id."
            )
            plugin.log.note("ERROR", message)
            raise HostError(Code.CONFLICT, message)

    def _add_local(
        self, found: Identity, *, always_starts: bool = False, reads_config: bool = True
    ) -> Plugin:
        launcher, deps = self._require_open(), self._plugin_deps
        if holder := self._catalog.rival_for(found.id):
            if holder.folder == found.folder:
                holder.always_starts |= always_starts
            else:
                clash = (
                    f"{found.folder} is ignored: {holder.folder} already has the id {holder.id!r}."
                )
                logger.warning(clash)
                holder.log.note("WARNING", clash)
            return holder
        deps.grants.choose(found.id, found.folder)
        if isinstance(found.manifest, Manifest):
            deps.grants.admit(found.manifest)
        plugin = Plugin(*found, deps, always_starts=always_starts, reads_config=reads_config)
        self._add(plugin, Supervisor(plugin, launcher, self._supervisor_deps))
        return plugin

    def _add(self, plugin: Plugin, runner: Runner) -> None:
        self._runners[plugin.id] = runner
        self._record("plugin_loaded", plugin.id)
        self._catalog.add(plugin)

    def _unlist(self, plugin: Plugin) -> None:
        del self._runners[plugin.id]
        self._record("plugin_deleted", plugin.id)
        self._catalog.remove(plugin)

    def _require_open(self) -> Launcher:
        self._catalog.require_open()
        if self._launcher is None:
            raise HostError(Code.NOT_READY, "The host is closing.")
        return self._launcher

    def _record_status(self, plugin: Plugin) -> None:
        if plugin.is_up != (plugin.id in self._up):
            self._up ^= {plugin.id}
            self._record("plugin_started" if plugin.is_up else "plugin_stopped", plugin.id)


async def until_running(plugin: Plugin, earlier_failure: Problem | None = None) -> None:
    """Raises `HostError` unless the version that was asked to start is running."""
    await plugin.settled()
    problem = plugin.problem or Problem(f"Plugin '{plugin.id}' was stopped as it started.")
    if (failure := plugin.failed_upgrade) and failure is not earlier_failure:
        outcome = "is running again." if plugin.is_up else f"does not run either: {problem.message}"
        message = f"{failure.message}\n{plugin.id} {plugin.version} {outcome}"
        message = with_phrase(message, failure.phrase if plugin.is_up else None)
        raise HostError(failure.code, message, traceback=failure.traceback)
    if not plugin.is_up:
        raise HostError(problem.code, problem.phrased, traceback=problem.traceback)
