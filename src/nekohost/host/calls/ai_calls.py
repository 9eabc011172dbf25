"""Getting the user's consent to what an AI calls, directly or through other plugins."""

import time
from collections import OrderedDict, defaultdict

from msgspec import structs

from nekohost.host.calls import approvals
from nekohost.host.calls.access import AccessPolicy
from nekohost.host.calls.callers import AI_KINDS, Caller, CallerKind
from nekohost.host.calls.deadlines import Deadlines
from nekohost.host.calls.runs import Consent, Run
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.tool_marks import approval_setting, is_dangerous
from nekohost.support.errors import Code, HostError

MAX_REMEMBERED_RUNS = 10_000


class AiCalls:
    """A call between plugins acts for an AI if the run that it stems from does, or did.

    One that names no run, as from a thread of the plugin's own, could stem from any that is under way.
    """

    def __init__(
        self, access: AccessPolicy, waiting: approvals.Approvals, deadlines: Deadlines
    ) -> None:
        self._under_way: defaultdict[str, set[Run]] = defaultdict(set)
        """The runs under way that act for an AI."""
        self._by_run_id: OrderedDict[str, Caller] = OrderedDict()
        """Also of runs that have ended, as a task that one began may outlive it."""
        self._access = access
        self._approvals = waiting
        self._deadlines = deadlines

    def callers_behind(self, run: Run) -> list[Caller]:
        """The AIs that a call from a plugin acts for."""
        if run.parent_id:
            return [ai] if (ai := self._by_run_id.get(run.parent_id)) else []
        under_way = self._under_way.get(run.caller.plugin_id or "", ())
        return [each.acts_for for each in under_way if each.acts_for]

    async def admit(self, run: Run, plugin: Plugin) -> None:
        """Return once the run may go ahead, or raise `HostError`.

        If it acts for an AI, this sets its `acts_for`. Then call `release` at its end.
        """
        behind = self.callers_behind(run) if run.depth else []
        if not behind and run.caller.kind not in AI_KINDS:
            return
        callers = behind or [run.caller]
        ai = next((each for each in callers if each.kind is not CallerKind.MCP), callers[0])
        pushers = frozenset(id for each in callers for id in each.pushers)
        run.acts_for = structs.replace(ai, pushers=pushers)

        setting = self._access.approval_for(run, plugin)
        handler = plugin.report.handlers.get((run.event_type, run.entry_id))
        if setting != "ask" and handler and approval_setting(plugin, handler):
            run.consent = Consent(setting == "allow", "setting")
        if setting == "deny":
            message = f"The user does not let an AI run {run.entry_id} of plugin '{plugin.id}'."
            raise HostError(Code.CALL_NOT_APPROVED, message)
        if setting == "ask":
            await self._ask(run, plugin)
            run.acts_for = structs.replace(ai, pushers=frozenset())  # It is the user's now.
        self._under_way[plugin.id].add(run)
        self._by_run_id[run.id] = run.acts_for
        if len(self._by_run_id) > MAX_REMEMBERED_RUNS:
            self._by_run_id.popitem(last=False)

    def release(self, run: Run) -> None:
        self._under_way[run.plugin_id].discard(run)
        if not self._under_way[run.plugin_id]:
            del self._under_way[run.plugin_id]

    async def _ask(self, run: Run, plugin: Plugin) -> None:
        """The time that the user takes counts against neither this run nor those that await it."""
        handler = plugin.report.handlers[run.event_type, run.entry_id]
        behind = self._runs_behind(run)
        began, patience = time.monotonic(), approvals.ANSWER_SECONDS
        self._deadlines.set(run, None)
        for each in behind:
            self._deadlines.shift(each, patience)
        try:
            await self._approvals.ask(run, plugin, is_dangerous=is_dangerous(plugin, handler))
        finally:
            for each in behind:
                self._deadlines.shift(each, time.monotonic() - began - patience)

    def _runs_behind(self, run: Run) -> set[Run]:
        """The AI's runs that may be waiting for this one."""
        found: set[Run] = set()
        latest = {run}
        while latest:
            callers = {each.caller.plugin_id or "" for each in latest if each.depth}
            latest = {it for id in callers for it in self._under_way.get(id, ())} - found
            found |= latest
        return found
