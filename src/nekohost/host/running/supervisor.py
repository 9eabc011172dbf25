"""Keeping one plugin's process alive: starting it, restarting it after a crash, stopping it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.host.running.launch import LaunchPlan
from nekohost.host.running.processes import Launcher
from nekohost.host.running.worker import Worker
from nekohost.support.errors import Code, HostError
from nekohost.wire.limits import SHUTDOWN_SECONDS
from nekohost.wire.messages import (
    Notice,
    PagesChanged,
    Problem,
    R,
    Request,
    Start,
    Stop,
)

logger = logging.getLogger(__name__)

RESTART_DELAYS = (0, 0.25, 0.5, 1, 2, 4)
"""The wait after each crash in a row. One more, and the plugin is given up on."""
STEADY_SECONDS = 30
"""A plugin that has run this long has its earlier crashes forgotten."""


@dataclass(frozen=True)
class Surroundings:
    """What a supervisor needs of the host, or the node, that it belongs to."""

    launcher: Launcher
    loading: asyncio.Semaphore
    """Bounds how many plugins import at once, so that none times out for want of a core."""
    plan: Callable[[Plugin], Awaitable[LaunchPlan]]
    """Raises `HostError` if the plugin cannot be started as things are."""
    serve: Callable[[Plugin, Request[Any]], Awaitable[object]]
    hear: Callable[[Plugin, Notice], None]


class _StartError(Exception):
    def __init__(self, status: Status, problem: Problem) -> None:
        self.status, self.problem = status, problem


class Supervisor:
    """One task lives from `start` to `stop`, and only that task begins or ends a worker."""

    def __init__(self, plugin: Plugin, surroundings: Surroundings) -> None:
        self._plugin = plugin
        self._surroundings = surroundings
        self._task: asyncio.Task[None] | None = None
        self._worker: Worker | None = None
        self._interruption: asyncio.Timeout | None = None
        self._stopping = False
        """From the moment of `stop`: whatever ends the worker now is no crash."""
        self._interrupted = False
        """From when the plugin has had its chance to shut down."""

    @property
    def pid(self) -> int | None:
        return self._worker.process.pid if self._worker else None

    def start(self) -> None:
        if self._task is None or self._task.done():
            self._stopping = self._interrupted = False
            self._plugin.set_status(Status.STARTING)
            self._task = asyncio.create_task(self._supervise())

    async def stop(self, *, to_restart: bool = False) -> None:
        """With `to_restart`, calls wait for the next start instead of being refused."""
        was_up = self._plugin.is_up
        self._plugin.set_status(Status.STARTING if to_restart else Status.STOPPING)
        self._stopping = True
        if was_up and self._worker:
            await self._shut_down(self._worker)
        self._interrupted = True
        if self._interruption and not self._interruption.expired():
            self._interruption.reschedule(0)
        if self._task:
            await asyncio.wait([self._task])
        self._plugin.set_status(Status.STARTING if to_restart else Status.STOPPED)

    def request(self, request: Request[R]) -> Awaitable[R]:
        if self._worker is None:
            raise HostError(Code.NOT_READY, f"Plugin '{self._plugin.id}' is not running.")
        return self._worker.connection.request(request)

    def notify(self, notice: Notice) -> None:
        if self._worker:
            self._worker.connection.peer.notify(notice)

    def set_reading(self, reading: bool) -> None:
        if self._worker:
            self._worker.connection.set_reading(reading)

    async def kill(self, reason: str) -> None:
        """End the process at once. It is restarted as after any crash."""
        if worker := self._worker:
            worker.expect_end(f"Plugin '{self._plugin.id}' {reason}.")
            worker.cause_of_death = reason
            await worker.process.kill()

    def check_responsive(self) -> None:
        if self._worker:
            self._worker.responsiveness.check()

    async def _supervise(self) -> None:
        crashes = 0
        while not self._stopping:
            began = time.monotonic()
            try:
                crash = f"Plugin '{self._plugin.id}' {await self._live_once()}"
            except _StartError as failure:
                if not crashes or failure.status is Status.LOAD_FAILED:
                    self._fail(failure.status, failure.problem)
                    return
                crash = failure.problem.message.rstrip(".")  # What it needs may be free soon.
            except Exception as error:  # Callers are waiting, so no fault may leave it starting.
                if not self._stopping:
                    logger.exception("Plugin '%s' could not be supervised.", self._plugin.id)
                self._fail(Status.START_FAILED, Problem(f"The host could not start it: {error!r}"))
                return
            else:
                crashes = 0 if time.monotonic() - began > STEADY_SECONDS else crashes
            crashes += 1
            if not await self._recover(crash, crashes):
                return

    async def _live_once(self) -> str:
        """Run one worker until it ends, and say how. Raises `TimeoutError` when stopped."""
        try:
            plan = await self._interruptible(self._surroundings.plan(self._plugin))
            async with self._surroundings.loading:
                worker = await self._launch(plan)
                deadline = asyncio.get_running_loop().time() + self._plugin.runtime.timeout
                began = await self._interruptible(self._in_time(self._load, worker, deadline))
            if began and await self._interruptible(self._in_time(self._start, worker, deadline)):
                if not self._stopping:
                    self._plugin.set_status(Status.RUNNING, worker.startup_problem)
                await self._plugin.remember_last_start()
                await self._interruptible(worker.lost.wait())
                return await self._end_worker()
            problem = (
                f"Plugin '{self._plugin.id}' {await self._end_worker()} while it was starting."
            )
            raise _StartError(Status.START_FAILED, Problem(problem, worker.last_output))
        except HostError as error:
            raise _StartError(
                Status.LOAD_FAILED, Problem(error.message, code=Code(error.code))
            ) from error
        finally:
            await self._end_worker()

    async def _launch(self, plan: LaunchPlan) -> Worker:
        plugin, surroundings = self._plugin, self._surroundings
        if self._stopping:
            raise TimeoutError
        try:
            process = await surroundings.launcher.launch(plan.spawn_with)
        except OSError as error:
            message = f"The process of plugin '{plugin.id}' cannot be started: {error}."
            raise _StartError(Status.START_FAILED, Problem(message)) from error
        plugin.pages, plugin.reported = PagesChanged(None, []), None
        self._worker = Worker(
            plugin,
            process,
            plan.launch,
            on_request=partial(surroundings.serve, plugin),
            on_notice=partial(surroundings.hear, plugin),
        )
        await self._worker.connect()
        return self._worker

    async def _load(self, worker: Worker) -> bool:
        loaded = await worker.loaded
        if loaded and loaded.problem:
            raise _StartError(Status.LOAD_FAILED, loaded.problem)
        self._plugin.settings = loaded.settings if loaded else None
        return loaded is not None

    async def _start(self, worker: Worker) -> bool:
        try:
            problem = await worker.connection.request(Start())
        except HostError as error:
            if worker.lost.is_set():
                return False
            raise _StartError(Status.START_FAILED, Problem(error.message)) from error
        policy = self._plugin.runtime.startup_failure
        if problem and policy == "fail":
            raise _StartError(Status.START_FAILED, problem)
        worker.startup_problem = problem if policy == "warn" else None
        return not worker.lost.is_set()

    async def _in_time(
        self, step: Callable[[Worker], Awaitable[bool]], worker: Worker, deadline: float
    ) -> bool:
        try:
            async with asyncio.timeout_at(deadline):
                return await step(worker)
        except TimeoutError:
            message = (
                f"Plugin '{self._plugin.id}' did not start within {self._plugin.runtime.timeout:g} "
                "s. Do slow work in a task, or raise plugin_runtime.timeout."
            )
            problem = Problem(message, worker.responsiveness.blocked_at or "")
            raise _StartError(Status.START_FAILED, problem) from None

    async def _recover(self, crash: str, crashes: int) -> bool:
        """Wait out the delay before a restart. False if there is to be none."""
        if crashes > len(RESTART_DELAYS):
            self._fail(Status.CRASHED, Problem(f"{crash}, {crashes} times in a row. See its log."))
            return False
        if delay := RESTART_DELAYS[crashes - 1]:
            self._fail(Status.CRASHED, Problem(f"{crash}. It restarts in {delay:g} s."))
            with suppress(TimeoutError):
                await self._interruptible(asyncio.sleep(delay))
        elif not self._stopping:
            self._plugin.log.note("ERROR", f"{crash}. It restarts now.")
        if not self._stopping:
            self._plugin.set_status(Status.STARTING)
        return True

    async def _shut_down(self, worker: Worker) -> None:
        worker.expect_end(f"Plugin '{self._plugin.id}' was stopped before it answered.")
        try:
            async with asyncio.timeout(SHUTDOWN_SECONDS):
                await worker.connection.request(Stop())
        except TimeoutError:
            warning = f"The plugin did not shut down within {SHUTDOWN_SECONDS:g} s, and is killed."
            self._plugin.log.note("WARNING", warning)
        except HostError as error:
            self._plugin.log.note("WARNING", f"The shutdown did not finish: {error}")
        await self._plugin.remember_last_start()

    async def _end_worker(self) -> str:
        worker, self._worker = self._worker, None
        return await worker.end() if worker else ""

    async def _interruptible(self, step: Awaitable[R]) -> R:
        """Wait for `step`, or raise `TimeoutError` as soon as `stop` asks."""
        try:
            async with asyncio.timeout(None) as self._interruption:
                if self._interrupted:
                    self._interruption.reschedule(0)
                return await step
        finally:
            self._interruption = None

    def _fail(self, status: Status, problem: Problem) -> None:
        if not self._stopping:
            self._plugin.log.note("ERROR", f"{problem.message}\n{problem.traceback}".strip())
            self._plugin.set_status(status, problem)
