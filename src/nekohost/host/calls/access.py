"""`AccessPolicy`: the one place that answers "may this caller do that?"."""

from nekohost.host.calls.callers import Caller, CallerKind
from nekohost.host.calls.runs import Run
from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import ENTRY, LIFECYCLE, UI_CONTEXT

_PANEL = CallerKind.PANEL  # Every call is compared with it, and looking up a member is slow.


class AccessPolicy:
    """A `may_` method answers. A `check_` method raises `HostError`, with the remedy."""

    def check_call(self, run: Run, plugin: Plugin) -> None:
        """Whether the run's caller may reach that handler of `plugin`."""
        caller = run.caller
        if run.event_type == LIFECYCLE:
            raise HostError(Code.FORBIDDEN, "Only the host runs lifecycle handlers.")
        if run.event_type == UI_CONTEXT and not self.may_read_state(caller, plugin):
            raise HostError(Code.FORBIDDEN, "Only a plugin's own panels read its ui.context.")
        if caller.kind is _PANEL and run.event_type == ENTRY:
            self._check_action(caller, plugin, run.entry_id)

    def may_read_state(self, caller: Caller, plugin: Plugin) -> bool:
        return caller.plugin_id == plugin.id and "state:read" in caller.permissions

    def may_read_store(self, plugin: Plugin, store: str) -> bool:
        return store not in plugin.preference.denied_stores

    def check_store(self, plugin: Plugin, store: str) -> None:
        if not self.may_read_store(plugin, store):
            message = f"The user has denied '{plugin.id}' access to bus.{store}."
            raise HostError(Code.FORBIDDEN, f"{message} It can be allowed in the manager.")

    def check_run_update(self, plugin: Plugin, run: Run) -> None:
        """Whether `plugin` may report progress on `run`, or export to it."""
        if run.plugin_id != plugin.id:
            raise HostError(Code.FORBIDDEN, f"The run {run.id} belongs to another plugin.")

    def _check_action(self, panel: Caller, plugin: Plugin, entry_id: str) -> None:
        entry = plugin.report.handlers.get((ENTRY, entry_id))
        if "action:call" not in panel.permissions:
            message = f"This page of plugin '{plugin.id}' needs action:call among its permissions."
        elif entry is None or entry.ui_action is None:
            message = f"Plugin '{plugin.id}' has no action {entry_id!r}. Mark the entry @ui.action."
        else:
            return
        raise HostError(Code.PLUGIN_UI_ACTION_FORBIDDEN, message)
