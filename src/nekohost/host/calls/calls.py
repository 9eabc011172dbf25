"""The one path that every call takes, whoever makes it."""

import asyncio
import time
from collections.abc import Awaitable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from msgspec import Raw

from nekohost.host.bus.stores import Bus
from nekohost.host.calls.access import AccessPolicy
from nekohost.host.calls.ai_calls import AiCalls
from nekohost.host.calls.approvals import Approvals
from nekohost.host.calls.callers import AI_KINDS
from nekohost.host.calls.deadlines import Deadlines
from nekohost.host.calls.history import History
from nekohost.host.calls.runs import SMALL_RUN_BYTES, Run, RunStatus
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.dependencies import prerequisites
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.secrets import hide_all_text
from nekohost.support.budget import Budget
from nekohost.support.errors import Code, EntryError, HostError
from nekohost.support.ids import new_time
from nekohost.support.phrases import PhraseKey, phrased
from nekohost.support.signals import Signal
from nekohost.support.sizes import KIB, MIB
from nekohost.wire.framing import too_large
from nekohost.wire.large_values import LARGE_BYTES, unsendable_arguments
from nekohost.wire.limits import MAX_CALL_DEPTH, MAX_FRAME_BYTES, MAX_NESTING
from nekohost.wire.messages import Call, Returned, Table
from nekohost.wire.records import EventRecord
from nekohost.wire.values import UNENCODABLE, check_nesting, footprint, to_msgpack

DEFAULT_TIMEOUT = 30.0
MAX_BACKGROUND_RUNS = 10_000
MAX_UNFINISHED_BYTES = 256 * MIB
MAX_EVENT_ARGS_BYTES = 64 * KIB


class CallObserver(Protocol):
    """Hears of every run, in the task that performs it."""

    def call_began(self, run: Run) -> None: ...

    def call_ended(self, run: Run) -> None: ...


class Calls:
    def __init__(
        self, catalog: Catalog, bus: Bus, access: AccessPolicy, approvals: Approvals, history: Path
    ) -> None:
        self.history = History(history)
        self.observer: CallObserver | None = None
        self.budget = Budget(MAX_UNFINISHED_BYTES, "unfinished runs' arguments and exports")
        self.run_changed: Signal[Run] = Signal()
        self.finishing_changed: Signal[Run] = Signal()
        self.character = ""
        """The name that `_ctx` carries when the caller gives none."""
        self._deadlines = Deadlines(self.history.active, catalog)
        self._ai_calls = AiCalls(access, approvals, self._deadlines)
        self._catalog = catalog
        self._events = bus.stores["events"]
        self._access = access
        self._background: dict[str, asyncio.Task[Run]] = {}

    async def perform(self, run: Run) -> Run:
        """Carry `run` to its end. A failure is in `run.error`, and is not raised.

        If it repeats an earlier run, it waits for that one, and takes its id and outcome.
        """
        self.history.active[run.id] = run
        run.task = task = asyncio.current_task()
        assert task is not None
        cancellations = task.cancelling()
        status: RunStatus = "canceled"
        twin = self.history.twin_of(run) if run.idempotency_key else None
        if self.observer:
            self.observer.call_began(run)
        try:
            if twin:
                await self._wait_for_twin(run, twin)
            else:
                run.returned = returned = await self._deliver(run)
                run.size += len(returned.data)
                if returned.envelope:
                    run.size += footprint(returned.envelope)
                    run.error = _failure_in(returned.envelope)
                status = "failed" if run.error else "succeeded"
        except HostError as error:
            # The frames of a traceback would keep the arguments alive.
            error.__traceback__ = error.__cause__ = error.__context__ = None
            run.error = error
            status = (
                "canceled" if type(error) is HostError and error.code == Code.CANCELED else "failed"
            )
        except asyncio.CancelledError:
            if not run.interrupted or task.uncancel() > cancellations:
                raise  # It is the caller that was cancelled.
            if run.cancel_requested_at is None:
                status = self._time_out(run)
        finally:
            self._finish(run, status)
        if twin and twin.finished_at:
            run.become(twin)
        return run

    def submit(self, run: Run) -> Run:
        """Perform `run` in the background. If it repeats an earlier run, return that instead."""
        if run.idempotency_key and (twin := self.history.twin_of(run)):
            return twin
        if len(self._background) >= MAX_BACKGROUND_RUNS:
            raise HostError(
                Code.BUSY, f"{MAX_BACKGROUND_RUNS:,} runs are unfinished. Wait for some."
            )
        try:
            self._accept(run)
        except HostError as error:
            if error.code == Code.BUSY:  # Any other fault comes up again, as the run's outcome.
                raise
        self.history.active[run.id] = run
        self._background[run.id] = asyncio.create_task(self.perform(run))
        return run

    def check_reach(self, run: Run) -> None:
        """Raise `HostError` at once if its caller may not use that plugin, and record the refusal."""
        try:
            self._access.check_reach(run.caller, run.plugin_id)
        except HostError as error:
            self.history.active[run.id] = run
            run.error = HostError(Code.parse(error.code), error.message)
            self._finish(run, "failed")
            raise

    async def finished(self, run: Run) -> Run:
        """Wait for a run that was submitted."""
        if task := self._background.get(run.id):
            await asyncio.wait([task])
        await self.history.keys.wait_for(run)
        return run

    def announce(self, run: Run) -> None:
        if run.recorded:
            self.run_changed.emit(run)

    async def _wait_for_twin(self, run: Run, twin: Run) -> None:
        run.args, run.context, run.recorded = {}, {}, False
        self._deadlines.set(run, run.timeout)
        await self.history.keys.wait_for(twin)

    async def _deliver(self, run: Run) -> Returned:
        if not run.encoded_args:
            self._accept(run)
        args, key = run.encoded_args, (run.event_type, run.entry_id)
        plugin = self._catalog.get(run.plugin_id)
        is_for_ai = run.caller.kind in AI_KINDS or (
            run.depth and self._ai_calls.callers_behind(run)
        )
        if plugin and plugin.is_up and len(args) <= LARGE_BYTES and not is_for_ai:
            try:
                self._access.check_call(run, plugin)
                reply = self._send(run, plugin, args)
            finally:  # Only now, so that the worker need not wait for this.
                run.encoded_args = plugin.hide_secrets(key, args)
                run.has_secrets, run.scrub = run.encoded_args is not args, plugin.secrets.scrub
        else:
            plugin = await self._wait_for_plugin(run, args)
            self._access.check_call(run, plugin)
            await self._ai_calls.admit(run, plugin)
            reply = self._send(run, plugin, args)
        run.status = "running"
        run.handler = plugin.report.handlers.get(key)
        self._deadlines.set(run, _time_limit(run))
        if run.recorded:
            self._record_event(run)
            self.run_changed.emit(run)
        del args  # They may be large, and the reply long in coming.
        return await reply

    def _send(self, run: Run, plugin: Plugin, args: bytes) -> Awaitable[Returned]:
        context, run.context = run.context, {}
        if "latest_user_request" in context:
            self._pass_on_users_words(plugin, context)
        if run.cancel_requested_at is not None:
            raise HostError(Code.CANCELED, "Execution cancelled")
        run.started_at = run.updated_at = time.time()
        call = Call(run.event_type, run.entry_id, Raw(args), context, run.depth, not run.depth)
        return plugin.link.request(call)

    def _pass_on_users_words(self, plugin: Plugin, context: Table) -> None:
        if self._access.may_read_store(plugin, "conversations"):
            plugin.note_read("conversations")
        else:
            del context["latest_user_request"]

    def _is_awaited_by(self, plugin: Plugin, run: Run) -> bool:
        """A call that stems from a plugin's own startup or shutdown cannot wait for its end."""
        if not run.depth:
            return False
        nested = [each for each in self.history.active.values() if each.depth]
        reached = {plugin.id}
        while more := {r.plugin_id for r in nested if r.caller.plugin_id in reached} - reached:
            reached |= more
        return run.caller.plugin_id in reached

    async def _wait_for_plugin(self, run: Run, args: bytes) -> Plugin:
        """The run can be seen while it waits, so its secrets are hidden first."""
        await self._hide_secrets(run, args)
        while not (plugin := self._catalog[run.plugin_id]).is_up:
            if self._is_awaited_by(plugin, run):
                break
            self._check_start_order(run, plugin)
            self._deadlines.set(run, run.timeout)  # A start has a time limit of its own.
            await plugin.settled()
            if not plugin.is_up:
                raise _not_ready(plugin)
            await self._hide_secrets(run, args)  # Its new worker may mark other fields as secret.
        return plugin

    async def _hide_secrets(self, run: Run, args: bytes) -> None:
        plugin, key = self._catalog.get(run.plugin_id), (run.event_type, run.entry_id)
        hide = partial(plugin.hide_secrets, key) if plugin else hide_all_text
        if len(args) > LARGE_BYTES:  # Searching these here would hold up other calls.
            run.encoded_args, run.has_secrets = to_msgpack({}), True
            hidden = await asyncio.to_thread(hide, args)
        else:
            hidden = hide(args)
        run.encoded_args, run.has_secrets = hidden, hidden is not args
        if plugin:
            run.scrub = plugin.secrets.scrub

    def _check_start_order(self, run: Run, plugin: Plugin) -> None:
        caller = self._catalog.get(run.caller.plugin_id or "") if run.depth else None
        if caller and caller.is_starting and caller.id in prerequisites(self._catalog)[plugin.id]:
            message = f"Plugin '{plugin.id}' starts only after '{caller.id}'."
            raise HostError(Code.NOT_READY, message)

    def _accept(self, run: Run) -> None:
        """Check the call, encode its arguments, make room for them, and complete its context."""
        if run.depth > MAX_CALL_DEPTH:
            message = f"Calls between plugins are nested more than {MAX_CALL_DEPTH} deep."
            raise HostError(Code.VALIDATION_ERROR, f"{message} Do they call each other endlessly?")
        args, given = run.args, run.context
        if "_ctx" in args:
            args = dict(args)
            among_args = args.pop("_ctx")
            if isinstance(among_args, dict):
                given = among_args | given
                limit: object = among_args.get("entry_timeout")
                if run.timeout is None and isinstance(limit, int | float) and 0 < limit < 1e9:
                    run.timeout = limit
        try:
            encoded = to_msgpack(args)
            if (size := len(encoded)) > MAX_NESTING:
                check_nesting(args, size)
            if given:
                size += len(to_msgpack(given))
        except UNENCODABLE as error:
            raise unsendable_arguments(error) from error
        if size > SMALL_RUN_BYTES or run.idempotency_key:
            self._reserve(run, size)
        run.size, run.encoded_args, run.args = size, encoded, {}
        if self.character:
            given = {"lanlan_name": self.character, **given}
        run.context = {**given, "run_id": run.id}

    def _reserve(self, run: Run, size: int) -> None:
        if size > MAX_FRAME_BYTES:
            raise too_large(size)
        run.grow(size, self.budget)
        if run.idempotency_key:
            try:
                self.history.keys.claim(run)
            except HostError:
                run.grow(-size, self.budget)
                raise

    def _record_event(self, run: Run) -> None:
        small = len(run.encoded_args) <= MAX_EVENT_ARGS_BYTES
        args: Any = Raw(run.encoded_args) if small else None
        event = EventRecord(
            type="plugin_triggered",
            timestamp=new_time(),
            plugin_id=run.plugin_id,
            source=run.caller.label,
            metadata={} if small else {"omitted_args_bytes": len(run.encoded_args)},
            event_id=run.id,
            entry_id=run.entry_id,
            args=args,
        )
        self._events.add(event)

    def _time_out(self, run: Run) -> RunStatus:
        limit = _time_limit(run) if run.started_at else run.timeout
        message = f"Execution timed out after {limit:g}s"
        run.error = HostError(Code.TIMEOUT, phrased(message, "call_timeout", seconds=f"{limit:g}"))
        if plugin := self._catalog.get(run.plugin_id):
            plugin.link.check_responsive()
        return "timeout" if limit == run.timeout else "failed"

    def _finish(self, run: Run, status: RunStatus) -> None:
        if status == "canceled":
            plugin = self._catalog.get(run.plugin_id)
            stopped = plugin and not plugin.is_up and run.cancel_requested_at is None
            cause = f": plugin '{run.plugin_id}' was stopped or reloaded" if stopped else ""
            run.error = HostError(Code.CANCELED, f"Execution cancelled{cause}")
        if error := run.error:
            run.args, run.context = {}, {}
            if plugin := self._catalog.get(run.plugin_id):
                scrub = plugin.secrets.scrub
                error.message, error.traceback = scrub(error.message), scrub(error.traceback)
                error.details, error.phrase = scrub(error.details), scrub(error.phrase)
            texts = run.plugin_id, run.entry_id, str(error.code), error.message, error.traceback
            run.size += footprint((*texts, error.details))
        if run.acts_for:
            self._ai_calls.release(run)
        if run.reserved:
            self.budget.resize(run.reserved, 0)
        run.status, run.task = status, None
        run.finished_at = run.updated_at = time.time()
        self.history.finish(run, delivered=self._background.pop(run.id, None) is None)
        if self.observer:
            self.observer.call_ended(run)
        if run.recorded:
            self.run_changed.emit(run)


def _time_limit(run: Run) -> float | None:
    """A declared timeout wins over the default; 0 or less declares that there is none."""
    declared = run.handler.timeout if run.handler else None
    if declared is None:
        return run.timeout or DEFAULT_TIMEOUT
    if not declared > 0:
        return run.timeout
    return min(declared, run.timeout) if run.timeout else declared


def _not_ready(plugin: Plugin) -> HostError:
    remedy = f"Run `nekohost start {plugin.id}`." if plugin.enabled else "It is disabled."
    reason = plugin.problem.message if plugin.problem else remedy
    message = f"Plugin '{plugin.id}' is not running ({plugin.status}). {reason}"
    if problem := plugin.problem:
        message = phrased(message, "not_running_because", plugin=plugin.id, cause=problem.phrased)
    else:
        key: PhraseKey = "not_running" if plugin.enabled else "plugin_disabled"
        message = phrased(message, key, plugin=plugin.id)
    return HostError(
        Code.NOT_READY, message, traceback=plugin.problem.traceback if plugin.problem else ""
    )


def _failure_in(envelope: Table) -> EntryError | None:
    """A handler may return a ready-made envelope that reports a failure."""
    if envelope.get("success"):
        return None
    error = envelope.get("error")
    error = error if isinstance(error, dict) else {"message": error}
    message = error.get("message") or envelope.get("message") or "The entry reported a failure."
    return EntryError(str(error.get("code") or Code.INTERNAL), str(message), error.get("details"))
