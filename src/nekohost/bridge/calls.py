"""N.E.K.O's calls. One that waits for the user goes on after N.E.K.O's patience has ended."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from nekohost.bridge.offers import Offers
from nekohost.bridge.protocol import BridgeCall, CallFailure, CallOutcome
from nekohost.host import Host, Run
from nekohost.host.calls import run_views
from nekohost.host.calls.approvals import Approval
from nekohost.host.calls.callers import BRIDGE, Token
from nekohost.host.calls.calls import DEFAULT_TIMEOUT
from nekohost.support.errors import Code, HostError
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.support.tokens import truncate_to_tokens
from nekohost.tools.answers import answer_of, warning_about
from nekohost.tools.tool import Tool
from nekohost.wire.messages import INHERITED_CONTEXT, Progress, Table
from nekohost.wire.values import iso_time

WAITING_SHARE = 0.7
"""The share of N.E.K.O's time limit for which an entry's call waits for the user."""
MAX_LATE_RESULT_TOKENS = 2000

_PRESENTATION = ("result_kind", "expires_in_s")
_WAITS = "waits for the user's approval in nekohost's manager"


@dataclass(eq=False)
class PendingCall:
    run: Run
    tool: Tool
    request: BridgeCall
    as_tool: bool
    outcome: asyncio.Future[CallOutcome] = field(default_factory=asyncio.Future)

    def hang_up(self) -> None:
        if not self.outcome.done():
            self.run.cancel("N.E.K.O cancelled it, or has gone.")

    def answer_as_pending(self, approval: Approval) -> None:
        """N.E.K.O is told a failure, or its character would say that the work is done."""
        if not self.outcome.done():
            state = "was approved, and is still running" if approval.allowed.done() else _WAITS
            message = (
                f"{self.tool.own_name} {state}. Tell the user so. "
                "Do not call it again: its outcome will come as a message."
            )
            self.outcome.set_result(CallOutcome(None, CallFailure("OUTCOME_PENDING", message)))


class BridgeCalls:
    def __init__(
        self,
        host: Host,
        offers: Offers,
        tell_character: Callable[[str, str], object],
        on_progress: Callable[[str, Progress], object],
    ) -> None:
        """`tell_character` takes a plugin's id and a text, and `on_progress` N.E.K.O's run id."""
        self._host = host
        self._offers = offers
        self._tell_character = tell_character
        self._on_progress = on_progress
        self._pending: dict[str, PendingCall] = {}
        self._asking: set[PendingCall] = set()
        """Those of the pending calls that the user has been asked about."""
        self._tasks = Tasks()

    def begin(self, request: BridgeCall, token: Token | None, *, has_tools: bool) -> PendingCall:
        """Raises `HostError`."""
        if (tool := self._offers.tool(request.name)) is None:
            message = f"nekohost has no entry or tool {request.name[:200]!r} now."
            raise HostError(Code.NOT_FOUND, message)
        for earlier in self._asking:  # Told to wait, a model may well try again.
            if (earlier.request.name, earlier.request.args) == (request.name, request.args):
                message = f"The same call of {tool.own_name} {_WAITS}, or is running."
                raise HostError(Code.CONFLICT, message)
        given = request.context
        args = {key: value for key, value in request.args.items() if key != "_ctx"}
        run = Run(tool.plugin.id, tool.entry_id, args, structs.replace(BRIDGE, token=token))
        run.context = {key: value for key in INHERITED_CONTEXT if (value := getattr(given, key))}
        if given.entry_timeout and 0 < given.entry_timeout < 1e9:
            run.timeout = given.entry_timeout
        if their_id := given.run_id:
            run.on_progress = lambda it: self._on_progress(their_id, it.progress)
        call = self._pending[run.id] = PendingCall(
            run, tool, request, tool.is_llm_tool and has_tools
        )
        self._tasks.spawn(self._perform(call))
        return call

    def on_approval(self, approval: Approval) -> None:
        ai = approval.run.acts_for
        if not (ai and ai.kind is BRIDGE.kind and approval.id in self._host.approvals.waiting):
            return
        if call := self._call_behind(approval.run):
            self._asking.add(call)
            if call.as_tool and not call.outcome.done():
                # The character cannot speak until its tool has answered.
                call.answer_as_pending(approval)
                return
            limit = min(filter(None, (call.run.timeout, _own_limit(call.tool))))
            left = call.run.created_at + WAITING_SHARE * limit - time.time()
            asyncio.get_running_loop().call_later(left, call.answer_as_pending, approval)
        asked = f"{approval.run.entry_id} of plugin '{approval.plugin.id}'"
        self._tell_character(approval.plugin.id, f"{asked} {_WAITS}. Ask the user to answer there.")

    async def close(self) -> None:
        await cancel_all(self._tasks.copy())

    def _call_behind(self, run: Run | None) -> PendingCall | None:
        while run and run.id not in self._pending:
            run = self._host.calls.history.active.get(run.parent_id or "")
        return self._pending[run.id] if run else None

    async def _perform(self, call: PendingCall) -> None:
        try:
            await self._host.calls.perform(call.run)
            if call.outcome.done():
                await self._report_late(call)
            else:
                call.outcome.set_result(_outcome(call))
            # N.E.K.O has no place for it in a result. The user need not hear of what they denied.
            refused = None if call.run.error else call.run.refusals
            if refused and not call.tool.plugin.rights.denied.issuperset(refused):
                warning = f"{call.tool.own_name} has ended. {warning_about(call.run)}"
                self._tell_character(call.run.plugin_id, warning)
        except HostError as error:
            call.outcome.set_result(CallOutcome(None, CallFailure(error.code, error.message)))
        finally:
            del self._pending[call.run.id]
            self._asking.discard(call)
            call.outcome.cancel()

    async def _report_late(self, call: PendingCall) -> None:
        answer = await answer_of(call.run, call.tool, self._host.conversation.names)
        if answer.wants_reply:
            result = truncate_to_tokens(answer.text, MAX_LATE_RESULT_TOKENS)
            text = (
                f"{call.tool.own_name}, which waited for the user's approval, has ended: {result}"
            )
            self._tell_character(call.run.plugin_id, text)


def _own_limit(tool: Tool) -> float:
    timeout = tool.handler.timeout
    return timeout if timeout and timeout > 0 else DEFAULT_TIMEOUT


def _outcome(call: PendingCall) -> CallOutcome:
    """As near as can be to what the handler itself gave, so that N.E.K.O treats it alike."""
    run, exports = call.run, [item.export for item in call.run.exports]
    if run.returned is None:
        assert run.error is not None
        failure = CallFailure(run.error.code, run.error.message, run.error.details)
        return CallOutcome(None, failure, exports)
    data: Any = run_views.raw_result(run)
    if call.tool.is_llm_tool and not run.error:
        data = run_views.model_view(run)
        if not call.as_tool and isinstance(data, dict):
            if data.get("is_error"):
                message = str(data.get("error") or data.get("output") or data)
                return CallOutcome(None, CallFailure(Code.INTERNAL, message), exports)
            if {"output", "images"} <= data.keys():
                data = data["output"]
    envelope = _envelope(run)
    return CallOutcome({**envelope, "data": data} if envelope else data, None, exports)


def _envelope(run: Run) -> Table | None:
    """A dynamic entry has no metadata, so what the entry's says of its results goes in here."""
    envelope = run.returned.envelope if run.returned else None
    metadata = run.handler.metadata if run.handler else {}
    if not (presentation := {key: metadata[key] for key in _PRESENTATION if key in metadata}):
        return envelope
    envelope = envelope or {"success": True, "error": None, "time": iso_time(run.updated_at)}
    meta = given if isinstance(given := envelope.get("meta"), dict) else {}
    agent = given if isinstance(given := meta.get("agent"), dict) else {}
    return {**envelope, "meta": {**meta, "agent": presentation | agent}}
