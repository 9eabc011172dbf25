"""A loaded plugin from startup to shutdown: its lifecycle handlers, timers and saved state."""

import asyncio
import atexit
import threading
from collections.abc import Awaitable
from contextvars import Context
from pathlib import Path
from typing import Any

from nekohost.support.errors import HostError
from nekohost.support.phrases import phrased
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.wire.limits import SHUTDOWN_SECONDS
from nekohost.wire.messages import (
    ENTRY,
    LIFECYCLE,
    ApplyConfig,
    Call,
    CheckSettings,
    ConfigSnapshot,
    NamesChanged,
    Problem,
    Request,
    RightsChanged,
    Start,
    Stop,
    Table,
    WaitForHandler,
)
from nekohost.wire.values import to_builtins
from nekohost.worker.binding import Binding, wait_for_threads
from nekohost.worker.dispatcher import Dispatcher
from nekohost.worker.logs import flush_output
from nekohost.worker.outcomes import problem_of
from nekohost.worker.timers.schedule import Schedule
from plugin.sdk.plugin import Err, NekoPluginBase, PluginContext, unwrap
from plugin.sdk.plugin.meta import EventHandler, EventMeta, HandlerKey
from plugin.sdk.plugin.open_files import open_files

_BUILT_IN_EVENTS = (ENTRY, LIFECYCLE, "message", "timer")
_CANCELLATION_SECONDS = SHUTDOWN_SECONDS / 5
_RELEASE_DATABASES_SECONDS = SHUTDOWN_SECONDS * 0.8


class Runtime:
    def adopt(self, plugin: NekoPluginBase, ctx: PluginContext) -> Table | None:
        """Take charge of a constructed plugin. Returns the description of its settings."""
        self._plugin = plugin
        self._ctx = ctx
        self._persist_mode = ctx.launch.persist_mode or getattr(plugin, "__persist_mode__", "off")
        self._keeps_state = ctx.launch.state_backend != "off"
        self._dispatcher = Dispatcher(ctx, self._save_after if self._keeps_state else None)
        self._background = Tasks()
        self._changing_config = asyncio.Lock()
        self._announced = ctx.config_snapshot
        self._running_timers: set[HandlerKey] = set()
        if self._persist_mode != "off" and not self._keeps_state:
            ctx.logger.warning('State is not saved: set plugin_state.backend = "file" for that.')
        ctx.registry.announce()
        settings = ctx.declared_settings
        return {"section": settings.section, "schema": settings.schema} if settings else None

    def serve(self, request: Request[Any]) -> Awaitable[object]:
        if isinstance(request, Call):
            return self._dispatcher.serve(request)
        if isinstance(request, ApplyConfig):
            return self._apply_config(request.snapshot)
        if isinstance(request, CheckSettings) and (settings := self._ctx.declared_settings):
            return asyncio.to_thread(settings.check, request.changes)
        if isinstance(request, WaitForHandler):
            return self._dispatcher.wait_for_handler(request.run_id)
        if isinstance(request, Start):
            return self._start()
        return self._stop() if isinstance(request, Stop) else asyncio.sleep(0)

    def on_notice(self, notice: NamesChanged | RightsChanged) -> None:
        if isinstance(notice, NamesChanged):
            self._ctx.names = notice.names
        elif notice.rights != self._ctx.launch.rights:
            self._ctx.permissions.adopt(notice.rights)
            self._ctx.launch.rights = notice.rights

    async def _start(self) -> Problem | None:
        restored = False
        if self._keeps_state:
            try:
                restored = unwrap(await self._ctx.state.load(self._plugin))
            except Exception as error:  # noqa: BLE001 - the plugin's converters run here
                # Going on would save over what could not be read.
                cause = self._report("Restoring the saved state", error)
                raise HostError(cause.code, f"{cause.message} Mend or delete it.") from None
        if restored and self._persist_mode == "off":
            self._ctx.state.file.is_consumed = True
        problem = await self._run_lifecycle("startup")
        if restored:
            problem = await self._run_lifecycle("unfreeze") or problem
        self._start_background_work()
        return problem

    def _start_background_work(self) -> None:
        if loop_started := getattr(self._plugin, "_on_command_loop_start", None):
            self._background.spawn(
                self._guarded("_on_command_loop_start", Binding(loop_started).call({}))
            )
        registry, loop = self._ctx.registry, self._ctx.link.loop
        for handler in list(registry.active.values()):
            meta = handler.meta
            self._start_if_timer(meta)
            is_custom = meta.event_type not in _BUILT_IN_EVENTS
            if is_custom and meta.auto_start and meta.extra.get("trigger_method", "auto") == "auto":
                self._background.spawn(self._run(handler, {}))
        # A router may be mounted later, from any thread. Its timers are no part of that call.
        registry.on_added = lambda added: loop.call_soon_threadsafe(
            self._start_if_timer, added, context=Context()
        )

    def _start_if_timer(self, meta: EventMeta) -> None:
        is_timer = meta.event_type == "timer" and meta.extra.get("mode") == "interval"
        if is_timer and meta.auto_start and meta.key not in self._running_timers:
            self._running_timers.add(meta.key)
            self._background.spawn(self._repeat(meta.key, Schedule(self._ctx, meta)))

    async def _repeat(self, key: HandlerKey, schedule: Schedule) -> None:
        while timer := self._ctx.registry.active.get(key):
            await self._run(timer, {})
            await schedule.wait()
        self._running_timers.discard(key)

    async def _stop(self) -> None:
        """The host ends the process once this is answered, or its time is up."""
        # On a thread, because the plugin may hang with the loop blocked.
        release = threading.Timer(_RELEASE_DATABASES_SECONDS, self._release_databases)
        release.start()
        await self._shut_down_plugin()
        atexit._run_exitfuncs()
        if self._keeps_state:
            self._ctx.state.file.writes.flush()  # The saves of calls that were cancelled.
        open_files.close_sessions(_CANCELLATION_SECONDS)
        open_files.close_tables()
        release.cancel()
        self._checkpoint_databases()
        flush_output()

    def _release_databases(self) -> None:
        """Only what does no harm to a `shutdown` that is slow, and may yet finish."""
        self._checkpoint_databases()
        open_files.close_tables()

    def _checkpoint_databases(self) -> None:
        """The folder may also hold some that a crash left, and that were not opened since."""
        for warning in open_files.checkpoint(Path(self._ctx.launch.storage_dir, "data")):
            self._ctx.logger.warning("{}", warning)

    async def _shut_down_plugin(self) -> None:
        await cancel_all(self._dispatcher.in_flight | self._background, _CANCELLATION_SECONDS)
        await wait_for_threads(2 * _CANCELLATION_SECONDS)
        frozen = self._keeps_state and (LIFECYCLE, "freeze") in self._ctx.registry.active
        if frozen:
            await self._run_lifecycle("freeze")
        if frozen or self._persist_mode == "auto":
            await self._save_state()
        problem = await self._run_lifecycle("shutdown")
        # A `shutdown` that raised may have meant to save.
        if self._keeps_state and self._ctx.state.file.is_consumed and not problem:
            await self._guarded("Clearing the state", self._ctx.state.clear())
        await cancel_all(asyncio.all_tasks() - {asyncio.current_task()}, _CANCELLATION_SECONDS)

    async def _apply_config(self, snapshot: ConfigSnapshot) -> Problem | None:
        async with self._changing_config:
            # A write of the plugin's own may have brought this change along, unannounced.
            overtaken = snapshot.revision < self._ctx.config_snapshot.revision
            old = self._announced if overtaken else self._ctx.config_snapshot
            self._ctx.adopt_config(snapshot)
            self._announced = snapshot = self._ctx.config_snapshot
            if snapshot.config == old.config:
                return None
            configs = to_builtins({"old_config": old.config, "new_config": snapshot.config})
            problem = await self._run_lifecycle("config_change", **configs, mode="permanent")
            if problem and self._ctx.config_snapshot is snapshot:
                self._announced = self._ctx.config_snapshot = old
                self._ctx.adopt_config(old)  # So that timers go back too.
            return problem

    async def _save_after(self, meta: EventMeta) -> None:
        wanted = self._persist_mode == "auto" if meta.persist is None else meta.persist
        if wanted and self._persist_mode != "off":
            unwrap(await self._ctx.state.save(self._plugin))

    async def _save_state(self) -> None:
        if self._keeps_state:
            await self._guarded("Saving the state", self._ctx.state.save(self._plugin))

    async def _run_lifecycle(self, id: str, **args: Any) -> Problem | None:
        handler = self._ctx.registry.active.get((LIFECYCLE, id))
        return handler and await self._run(handler, args)

    async def _run(self, handler: EventHandler, args: Table) -> Problem | None:
        return await self._guarded(handler.meta.id, self._dispatcher.invoke(handler, args))

    async def _guarded(self, what: str, work: Awaitable[object]) -> Problem | None:
        """Run the plugin's code for nobody in particular. Only raising counts as a failure."""
        try:
            result = await work
        except BaseException as error:
            task = asyncio.current_task()
            if task is None or task.cancelling():
                raise
            return self._report(what, error)
        if isinstance(result, Err):
            self._ctx.logger.warning("{} returned an error: {}", what, result.error)
        return None

    def _report(self, what: str, error: BaseException) -> Problem:
        problem = problem_of(error, self._ctx.launch.folder)
        self._ctx.logger.error("{} failed.\n{}", what, problem.traceback or problem.message)
        message = f"{what} failed: {problem.message}"
        message = phrased(message, "step_failed", step=what, cause=problem.phrased)
        return Problem(message, problem.traceback, problem.code)
