"""The calls that are waiting for the user to say yes or no."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from nekohost.host.calls.runs import Answerer, Consent, Run
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.preferences import Preferences
from nekohost.support.errors import Code, HostError
from nekohost.support.signals import Signal

ANSWER_SECONDS = 120
MAX_WAITING = 100


@dataclass(frozen=True, eq=False)
class Approval:
    run: Run
    plugin: Plugin
    is_dangerous: bool
    pushers: frozenset[str]
    """The plugins whose pushes began the model's turn. Empty if the user began it."""
    expires_at: float
    allowed: asyncio.Future[bool] = field(default_factory=asyncio.Future)

    @property
    def id(self) -> str:
        return self.run.id

    def end_if_stopped(self, changed: Plugin) -> None:
        """The question is about the code that runs now, and not about what may take its place."""
        if changed is self.plugin and not (changed.is_up or self.allowed.done()):
            message = f"Plugin '{changed.id}' stopped while the user was being asked."
            self.allowed.set_exception(HostError(Code.CANCELED, message))


class Approvals:
    def __init__(self, preferences: Preferences, plugin_changed: Signal[Plugin]) -> None:
        self.waiting: dict[str, Approval] = {}
        self.changed: Signal[Approval] = Signal()
        """An approval began to wait, or is no longer in `waiting`."""
        self._preferences = preferences
        self._plugin_changed = plugin_changed
        self._answering = asyncio.Lock()

    async def ask(self, run: Run, plugin: Plugin, *, is_dangerous: bool) -> None:
        """Return if the user allows the run. Raises `HostError`, which the model is told of."""
        if len(self.waiting) >= MAX_WAITING:
            raise HostError(Code.BUSY, f"{MAX_WAITING} calls are already waiting for the user.")
        pushers = run.acts_for.pushers if run.acts_for else frozenset()
        approval = Approval(run, plugin, is_dangerous, pushers, time.time() + ANSWER_SECONDS)
        run.consent = Consent(False, "nobody")
        self.waiting[approval.id] = approval
        self.changed.emit(approval)
        outcome = f"The user did not answer within {ANSWER_SECONDS:g} s"
        try:
            with suppress(TimeoutError), self._plugin_changed.connected(approval.end_if_stopped):
                async with asyncio.timeout(ANSWER_SECONDS):
                    if await approval.allowed:
                        return
                outcome = "The user said no"
        finally:
            del self.waiting[approval.id]
            self.changed.emit(approval)
        message = f"{outcome}, so {run.entry_id} of plugin '{plugin.id}' did not run."
        raise HostError(Code.CALL_NOT_APPROVED, f"{message} Do not try it again unasked.")

    async def answer(
        self,
        approval_id: str,
        *,
        allow: bool,
        always: bool = False,
        by: Answerer = "host",
        address: str | None = None,
    ) -> None:
        """With `always`, the answer also stands for the tool's later calls."""
        async with self._answering:
            approval = self._unanswered(approval_id)
            if always:
                plugin, setting = approval.plugin, "allow" if allow else "deny"
                choices = plugin.preference.tool_approvals | {approval.run.entry_id: setting}
                await self._preferences.change(plugin.id, tool_approvals=choices)
                plugin.changed()
            self._unanswered(approval_id).allowed.set_result(allow)
            approval.run.consent = Consent(allow, by, address)

    def _unanswered(self, approval_id: str) -> Approval:
        approval = self.waiting.get(approval_id)
        if approval is None or approval.allowed.done():
            message = "That call is no longer waiting: it was answered, stopped or timed out."
            raise HostError(Code.NOT_FOUND, message)
        return approval
