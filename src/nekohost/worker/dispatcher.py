"""Serving one call: find the handler, run it inside its hooks, and encode what comes of it."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from nekohost.support.errors import Code, EntryError
from nekohost.wire.messages import (
    ENTRY,
    LIFECYCLE,
    UI_CONTEXT,
    Call,
    Returned,
    StillFinishing,
    Table,
)
from nekohost.wire.values import from_msgpack, plain
from nekohost.worker.binding import HANDLER_THREADS, LIFECYCLE_THREADS, Binding
from nekohost.worker.hooks import HookedCall
from nekohost.worker.outcomes import encode_result, entry_error
from nekohost.worker.timers import TimerPlacement
from nekohost.worker.timers.thread import ThreadBinding
from plugin.sdk.plugin.context import PluginContext
from plugin.sdk.plugin.link import CurrentCall, current_call
from plugin.sdk.plugin.meta import EventHandler, EventMeta
from plugin.sdk.plugin.signature import model_schema

_on_own_thread = cache(ThreadBinding)
"""By function, since each change to a router describes its timers anew."""


class Dispatcher:
    def __init__(
        self, ctx: PluginContext, save_state: Callable[[EventMeta], Awaitable[None]] | None
    ) -> None:
        self._ctx = ctx
        self._save_state = save_state
        self._bindings: WeakKeyDictionary[EventMeta, Binding] = WeakKeyDictionary()
        self._timers = TimerPlacement(ctx)
        self._left_running: dict[str, Future[Any]] = {}
        self.in_flight: set[asyncio.Task[Any]] = set()

    async def serve(self, call: Call) -> Returned:
        handler = self._ctx.registry.active.get((call.event_type, call.id))
        if handler is None:
            raise self._unknown(call)
        task = asyncio.current_task(self._ctx.link.loop)
        assert task is not None
        self.in_flight.add(task)
        current_call.set(current := CurrentCall(handler.meta, call.context, call.depth))
        try:
            result = await self.invoke(handler, from_msgpack(call.args), call.context)
            if call.event_type == UI_CONTEXT:
                result = _panel_state(result)
            elif self._save_state:
                await self._save_state(handler.meta)
            return encode_result(result, call.as_json)
        except (EntryError, asyncio.CancelledError):
            raise
        except BaseException as error:  # noqa: BLE001 - even sys.exit() fails only this call
            failure = entry_error(error, raised=True)
            self._ctx.logger.error("{} failed.\n{}", call.id, failure.traceback or failure)
            raise failure from None
        finally:
            self.in_flight.discard(task)
            current.depth = 0  # Tasks that outlive the call are nested in nothing.

    def invoke(
        self, handler: EventHandler, args: Table, context: Table | None = None
    ) -> Awaitable[Any]:
        meta = handler.meta
        binding = self._bindings.get(meta)
        if binding is None:
            binding = self._bindings[meta] = self._bind(handler)
        if (hooks := self._ctx.registry.hooks) and meta.event_type == ENTRY:
            return HookedCall(hooks, meta, context or {}).run(binding, args)
        return binding.call(args, context)

    def _bind(self, handler: EventHandler) -> Binding:
        meta = handler.meta
        if meta.event_type == "timer" and self._timers.needs_thread(handler):
            return _on_own_thread(handler.handler)
        model = meta.params if meta.model_validate else None
        threads = LIFECYCLE_THREADS if meta.event_type == LIFECYCLE else HANDLER_THREADS
        return Binding(handler.handler, model, threads, self._report_left_running)

    async def wait_for_handler(self, run_id: str) -> None:
        if work := self._left_running.get(run_id):
            await asyncio.gather(asyncio.wrap_future(work), return_exceptions=True)

    def _report_left_running(self, work: Future[Any], context: Table) -> None:
        run_id = context["run_id"]
        self._left_running[run_id] = work
        work.add_done_callback(lambda _: self._left_running.pop(run_id, None))
        self._ctx.link.notify(StillFinishing(run_id))

    def _unknown(self, call: Call) -> EntryError:
        import difflib

        active = self._ctx.registry.active
        known = [id for event_type, id in list(active) if event_type == call.event_type]
        noun = "entry" if call.event_type == ENTRY else f"{call.event_type} handler"
        nearest = difflib.get_close_matches(call.id[:200], known, n=1)
        advice = f" Did you mean {nearest[0]!r}?" if nearest else ""
        message = f"Plugin '{self._ctx.plugin_id}' has no {noun} {call.id[:200]!r}.{advice}"
        return EntryError(Code.INTERNAL, message, {"unknown_entry": call.id}, cause="NotFoundError")


def _panel_state(state: Any) -> Table:
    if hasattr(state, "model_dump"):
        return {"state": plain(state), "state_schema": model_schema(type(state))}
    shown = state if isinstance(state, dict | list) else {"value": state}
    return {"state": plain(shown), "state_schema": None}
