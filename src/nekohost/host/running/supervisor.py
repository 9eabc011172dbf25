"""Keeping one plugin's process alive: starting it, restarting it after a crash, stopping it."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from nekohost.host.confinement.links import open_links_for
from nekohost.host.confinement.temporary import make_temporary_folder
from nekohost.host.plugins.link import WorkerLink
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.host.running.launch import LaunchPlan
from nekohost.host.running.processes import Launcher
from nekohost.host.running.start_policy import Blame, StartOutcome, StartPolicy
from nekohost.host.running.worker import Worker
from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import delete_tree
from nekohost.support.phrases import phrase_of, phrased, with_phrase
from nekohost.support.sqlite_files import checkpoint_folder
from nekohost.support.tasks import cancel_all, run_to_end
from nekohost.wire.messages import (
    Names,
    NamesChanged,
    Notice,
    Problem,
    Request,
    RightsChanged,
    Start,
)

logger = logging.getLogger(__name__)

RESTART_DELAYS = (0, 0.25, 0.5, 1, 2, 4)
"""The wait after each crash in a row. One more, and the plugin is given up on."""
STEADY_SECONDS = 30
"""A plugin that has run this long has its earlier crashes forgotten."""
POLICY_CHECK_SECONDS = 2.0


@dataclass(frozen=True)
class SupervisorDeps:
    """What the supervisors of one host, or of one node, share."""

    plan_launch: Callable[[Plugin], Awaitable[LaunchPlan]]
    """Raises `HostError` if the plugin cannot be started as things are."""
    on_request: Callable[[Plugin, Request[Any]], Awaitable[object]]
    on_notice: Callable[[Plugin, Notice], None]
    names: Callable[[], Names]
    policy: StartPolicy = field(default_factory=StartPolicy)
    loading: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(4 * (os.cpu_count() or 1))
    )
    """Bounds how many plugins import at once, so that none times out for want of a core."""


class Supervisor:
    """One task lives from `start` until `stop` cancels it. Only it begins or ends a worker."""

    def __init__(self, plugin: Plugin, launcher: Launcher, deps: SupervisorDeps) -> None:
        self.wanted = False
        self._plugin = plugin
        self._launcher = launcher
        self._deps = deps
        self._task: asyncio.Task[None] | None = None
        self._worker: Worker | None = None
        self._plan: LaunchPlan | None = None
        self._temporary: Path | None = None
        self._opening_links: asyncio.Task[None] | None = None

    def start(self) -> None:
        self.wanted = True
        if self._task is None or self._task.done():
            self._plugin.set_status(Status.STARTING)
            self._task = asyncio.create_task(self._supervise())

    async def stop(self, *, to_restart: bool = False) -> None:
        plugin, self.wanted = self._plugin, to_restart
        if not to_restart and plugin.status in (Status.STOPPED, Status.LOAD_FAILED):
            return
        plugin.set_status(Status.STARTING if to_restart else Status.STOPPING)
        await cancel_all([self._task] if self._task else [])
        plugin.set_status(Status.STARTING if to_restart else Status.STOPPED)

    async def _supervise(self) -> None:
        try:
            await self._keep_running()
        except Exception as error:  # Callers are waiting, so no fault may leave it starting.
            logger.exception("Plugin '%s' could not be supervised.", self._plugin.id)
            if self._task and not self._task.cancelling():
                self._plugin.set_status(Status.STARTING)
                self._fail(Status.START_FAILED, Problem(f"The host could not run it: {error!r}"))

    async def _keep_running(self) -> None:
        crashes = 0
        while True:
            began = time.monotonic()
            try:
                outcome = await self._start_until_accepted()
                if outcome.status is Status.RUNNING and await self._run(outcome.problem):
                    continue
            finally:
                ending = await run_to_end(self._end_worker())

            if outcome.status is Status.RUNNING:
                crash = with_phrase(f"Plugin '{self._plugin.id}' {ending}", phrase_of(ending))
                crashes = 0 if time.monotonic() - began > STEADY_SECONDS else crashes
            else:
                assert outcome.problem is not None
                if not crashes or outcome.status is Status.LOAD_FAILED:
                    self._fail(outcome.status, outcome.problem)
                    return
                # What it needs may be free soon.
                crash = with_phrase(outcome.problem.message.rstrip("."), outcome.problem.phrase)
            crashes += 1
            if not await self._wait_to_restart(crash, crashes):
                return

    async def _start_until_accepted(self) -> StartOutcome:
        plugin, policy = self._plugin, self._deps.policy

        async def review(outcome: StartOutcome) -> bool:
            if outcome.blame is Blame.PLUGIN or outcome.status is Status.RUNNING:
                plugin.report.start_failed = outcome.problem is not None
            if await policy.accepts(plugin, outcome):
                return True
            await self._end_worker()
            await policy.before_retry(plugin, outcome)
            return False

        try:
            while True:
                await run_to_end(policy.before_planning(plugin))
                plan = await self._deps.plan_launch(plugin)
                await run_to_end(plugin.save_rights())
                await run_to_end(policy.before_launch(plugin))
                outcome = await self._start_worker(plan)
                outcome = replace(outcome, problem=plugin.secrets.scrub(outcome.problem))
                if await run_to_end(review(outcome)):
                    return outcome
        except HostError as error:
            return StartOutcome(Status.LOAD_FAILED, Problem.of(error), Blame.ENVIRONMENT)

    async def _start_worker(self, plan: LaunchPlan) -> StartOutcome:
        plugin, seconds = self._plugin, self._plugin.runtime.timeout
        await self._deps.loading.acquire()
        with ExitStack() as loading:
            loading.callback(self._deps.loading.release)
            try:
                worker = await run_to_end(self._launch(plan))
            except OSError as error:
                message = f"The process of plugin '{plugin.id}' cannot be started: {error}."
                return StartOutcome(Status.START_FAILED, Problem(message), Blame.ENVIRONMENT)
            try:
                async with worker.timeout(seconds):
                    await worker.loaded
                    loading.close()
                    status, problem = await self._run_startup(worker)
            except TimeoutError:
                message = (
                    f"Plugin '{plugin.id}' did not start within {seconds:g} s. "
                    "Do slow work in a task, or raise plugin_runtime.timeout."
                )
                message = phrased(
                    message, "start_timeout", plugin=plugin.id, seconds=f"{seconds:g}"
                )
                problem = Problem(message, worker.responsiveness.blocked_at or "")
                return StartOutcome(Status.START_FAILED, problem, Blame.UNKNOWN)

        if worker.lost.is_set() and status is not Status.LOAD_FAILED:
            ending = await run_to_end(self._end_worker())
            message = f"Plugin '{plugin.id}' {ending} while it was starting."
            message = phrased(message, "ended_while_starting", cause=ending)
            blame = Blame.UNKNOWN if worker.was_killed else Blame.PLUGIN
            return StartOutcome(Status.START_FAILED, Problem(message, worker.last_output), blame)
        return StartOutcome(status, problem, _blame_for(problem, plan))

    async def _launch(self, plan: LaunchPlan) -> Worker:
        plugin = self._plugin
        self._plan, policy = plan, plan.policy
        if policy:
            self._temporary = make_temporary_folder(plugin.storage_dir)
            policy = policy.with_temporary(str(self._temporary))
            self._opening_links = open_links_for(policy)
        process = await self._launcher.launch(plan.spawn_with, policy, plan.sharing)
        plugin.report.begin_anew()
        plugin.link = self._worker = Worker(
            plugin.id,
            process,
            plan.launch,
            plugin.log,
            on_request=partial(self._deps.on_request, plugin),
            on_notice=partial(self._deps.on_notice, plugin),
            on_stall=self._on_stall,
            on_lost=self._on_lost,
        )
        await self._worker.connect()
        return self._worker

    async def _run_startup(self, worker: Worker) -> tuple[Status, Problem | None]:
        if (loaded := worker.loaded.result()) is None:
            return Status.START_FAILED, None
        if loaded.problem:
            return Status.LOAD_FAILED, loaded.problem
        self._plugin.report.settings = loaded.settings
        config = worker.launch.config.config
        await asyncio.to_thread(self._plugin.secrets.note_settings, config, loaded.settings)
        # These may have changed as it loaded.
        worker.notify(NamesChanged(self._deps.names()))
        worker.notify(RightsChanged(self._plugin.rights))
        try:
            problem = await worker.request(Start())
        except HostError as error:
            return Status.START_FAILED, Problem(error.message)
        if problem and self._plugin.runtime.startup_failure == "fail":
            return Status.START_FAILED, problem
        worker.has_started = True
        return Status.RUNNING, problem

    async def _run(self, startup_problem: Problem | None) -> bool:
        """Until the worker is lost. True if it is to be restarted for a new policy instead."""
        assert self._worker is not None
        assert self._plan is not None
        if self._plugin.runtime.startup_failure == "ignore":
            startup_problem = None
        self._worker.startup_problem = startup_problem
        if not self._worker.lost.is_set():
            self._plugin.set_status(Status.RUNNING, startup_problem)
        await run_to_end(self._save_report())
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLICY_CHECK_SECONDS if self._plan.policy else None):
                    await self._worker.lost.wait()
                    return False
            if await self._plan.is_outdated():
                self._plugin.log.note("INFO", "A place that it may use has changed. It restarts.")
                self._plugin.set_status(Status.STARTING)
                return True

    async def _end_worker(self) -> str:
        """End the worker, if there is one, and say how it ended."""
        try:
            return await self._end(self._worker) if self._worker else ""
        finally:
            if self._opening_links:
                self._opening_links.cancel()
            if temporary := self._temporary:
                self._temporary = None
                await _delete_temporary(temporary)

    async def _end(self, worker: Worker) -> str:
        was_orderly = await worker.shut_down()
        self._worker, self._plugin.link = None, WorkerLink(self._plugin.id)
        ending = await worker.end()
        if not was_orderly:  # It has not closed its databases itself.
            data = self._plugin.storage_dir / "data"
            for warning in await asyncio.to_thread(checkpoint_folder, data):
                self._plugin.log.note("WARNING", warning)
        await self._save_report()
        return ending

    async def _wait_to_restart(self, crash: str, crashes: int) -> bool:
        """False if there is to be no restart."""
        advice = self._deps.policy.advice_after_crash(self._plugin)
        if crashes > len(RESTART_DELAYS):
            message = f"{crash}, {crashes} times in a row. See its log.{advice}"
            message = phrased(message, "keeps_crashing", cause=crash, count=crashes)
            self._fail(Status.CRASHED, Problem(message))
            return False
        if delay := RESTART_DELAYS[crashes - 1]:
            message = f"{crash}. It restarts in {delay:g} s.{advice}"
            message = phrased(message, "restarting", cause=crash, seconds=delay)
            self._fail(Status.CRASHED, Problem(message))
            await asyncio.sleep(delay)
        else:
            self._plugin.log.note("ERROR", f"{crash}. It restarts now.{advice}")
        self._plugin.set_status(Status.STARTING)
        return True

    async def _save_report(self) -> None:
        try:
            await self._plugin.report.save()
        except HostError as error:
            self._plugin.log.note("WARNING", error.message)

    def _on_stall(self, stall: Problem | None) -> None:
        plugin = self._plugin
        if stall and plugin.is_up:
            plugin.log.note("WARNING", f"{stall.message}\n{stall.traceback}".strip())
            plugin.set_status(Status.UNRESPONSIVE, stall)
        elif self._worker and plugin.status is Status.UNRESPONSIVE:
            plugin.set_status(Status.RUNNING, self._worker.startup_problem)

    def _on_lost(self) -> None:
        if self._plugin.is_up:
            self._plugin.set_status(Status.STARTING)  # So that the very next call waits.

    def _fail(self, status: Status, problem: Problem) -> None:
        self._plugin.log.note("ERROR", f"{problem.message}\n{problem.traceback}".strip())
        self._plugin.set_status(status, self._plugin.secrets.scrub(problem))


async def _delete_temporary(folder: Path) -> None:
    try:
        folder.rmdir()  # Most are empty, and need no thread.
    except OSError:
        await asyncio.to_thread(delete_tree, folder)


def _blame_for(problem: Problem | None, plan: LaunchPlan) -> Blame:
    """The plugin's own code raises too, when it lacks a right or a library."""
    lacks_right = problem and problem.code is Code.PLUGIN_PERMISSION_DENIED
    lacks_library = problem and plan.lacks_libraries and "No module named" in problem.message
    return Blame.ENVIRONMENT if lacks_right or lacks_library else Blame.PLUGIN
