"""`AccessPolicy`: the one place that answers "may this caller do that?"."""

from functools import lru_cache
from typing import get_args

from msgspec import structs

from nekohost.host.calls.callers import PAGE, PLUGIN, Caller, CallerKind, Token
from nekohost.host.calls.runs import Run
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.preferences import ApprovalSetting, PrivateStore
from nekohost.host.plugins.tool_marks import approval_setting, is_dangerous
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import ENTRY, LIFECYCLE, MESSAGE, UI_CONTEXT
from nekohost.wire.records import Query
from nekohost.wire.rights import CONVERSATION, MODEL, Right, RightKind, Rights

PRIVATE_STORES = get_args(PrivateStore)


class AccessPolicy:
    """A `may_` method answers. A `check_` method raises `HostError`, with the remedy."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._revoked: set[Token] = set()

    # Calls

    def check_call(self, run: Run, plugin: Plugin) -> None:
        """Whether the run's caller may reach that handler of `plugin`."""
        caller = run.caller
        if caller.token:
            self._check_token(caller.token, plugin.id)
        if caller.plugin_id is None and run.event_type == ENTRY:
            return
        self.check_reach(caller, plugin.id)
        if run.event_type == LIFECYCLE:
            raise HostError(Code.FORBIDDEN, "Only the host runs lifecycle handlers.")
        if run.event_type == UI_CONTEXT and not self.may_read_state(caller, plugin):
            raise HostError(Code.FORBIDDEN, "Only a plugin's own panels read its ui.context.")
        if caller.plugin_id is None:
            return
        if run.event_type == MESSAGE and caller.plugin_id != plugin.id:
            raise HostError(Code.FORBIDDEN, "A @message handler hears the user, and no plugin.")
        if caller.kind is PLUGIN:
            if caller.plugin_id != plugin.id:
                self._check_call_between(self._catalog[caller.plugin_id], plugin, run)
        elif caller.kind is CallerKind.PANEL and run.event_type == ENTRY:
            self._check_action(caller, plugin, run.entry_id)

    def approval_for(self, run: Run, plugin: Plugin) -> ApprovalSetting:
        """For a run that an AI makes, itself or through another plugin."""
        ai, handler = run.acts_for, plugin.report.handlers.get((run.event_type, run.entry_id))
        if ai is None or handler is None:
            return "allow"
        if setting := approval_setting(plugin, handler):
            return setting
        if ai.kind is CallerKind.MCP:  # It gets the marks, and asks its own user.
            return "allow"
        # A push is a stranger's text. It may steer the model only towards its own plugin.
        return "ask" if is_dangerous(plugin, handler) or ai.pushers - {plugin.id} else "allow"

    def may_reach(self, caller: Caller, plugin_id: str) -> bool:
        """A static page has to do with its own plugin alone: its runs, config and events."""
        if caller.token:
            return caller.token.may_call(plugin_id)
        return caller.kind is not PAGE or caller.plugin_id == plugin_id

    def check_reach(self, caller: Caller, plugin_id: str) -> None:
        if caller.token:
            self._check_token(caller.token, plugin_id)
        elif not self.may_reach(caller, plugin_id):
            message = f"A page of '{caller.plugin_id}' may use only its own plugin."
            raise HostError(Code.FORBIDDEN, f"{message} Call others from the plugin's code.")

    def check_run(self, caller: Caller, run: Run) -> None:
        """Whether the caller may read or cancel `run`. A named token knows only of its own."""
        if caller.token and caller.token != run.caller.token:
            message = f"The token {caller.token.name!r} has no run {run.id!r}."
            raise HostError(Code.RUN_NOT_FOUND, message)
        self.check_reach(caller, run.plugin_id)

    def revoke(self, token: Token) -> None:
        """Refuse also the calls whose requests were let in before now."""
        self._revoked.add(token)

    def may_read_state(self, caller: Caller, plugin: Plugin) -> bool:
        return caller.plugin_id == plugin.id and "state:read" in caller.permissions

    def check_run_update(self, plugin: Plugin, run: Run) -> None:
        """Whether `plugin` may report progress on `run`, or export to it."""
        if run.plugin_id != plugin.id:
            raise HostError(Code.FORBIDDEN, f"The run {run.id} belongs to another plugin.")

    # The conversation

    def may_read_store(self, plugin: Plugin, store: str) -> bool:
        """Memory holds the user's words too, so denying conversations denies that as well."""
        denied = plugin.preference.denied_stores
        is_denied = store in denied or (store == "memory" and "conversations" in denied)
        return not is_denied and plugin.rights.allows(CONVERSATION)

    def permitted_query(self, plugin: Plugin, query: Query) -> Query:
        """As much of `query` as the plugin may read. Raises `HostError` if that is nothing."""
        if query.store in PRIVATE_STORES:
            if not self.may_read_store(plugin, query.store):
                raise plugin.note_refusal(CONVERSATION, f"read bus.{query.store}")
            return query
        # Other plugins' calls and pushes repeat what the user has said.
        is_private = query.store != "lifecycle" and query.plugin_id != plugin.id
        if not is_private or self.may_read_store(plugin, "conversations"):
            return query
        refusal = plugin.note_refusal(CONVERSATION, f"read others' records in bus.{query.store}")
        if query.plugin_id is not None:
            raise refusal
        return structs.replace(query, plugin_id=plugin.id)

    def _check_token(self, token: Token, plugin_id: str) -> None:
        if self._revoked and token in self._revoked:
            raise HostError(Code.UNAUTHORIZED, f"The token {token.name!r} has been revoked.")
        if not token.may_call(plugin_id):
            message = f"The token {token.name!r} may not call plugin {plugin_id[:256]!r}."
            raise HostError(Code.FORBIDDEN, f"{message} Make another with `nekohost token create`.")

    def _check_call_between(self, caller: Plugin, callee: Plugin, run: Run) -> None:
        """Through another plugin, a caller could borrow its rights or go round an approval."""
        handler = callee.report.handlers.get((run.event_type, run.entry_id))
        is_guarded = handler and (
            is_dangerous(callee, handler) or approval_setting(callee, handler) in ("ask", "deny")
        )
        if is_guarded or _gains_rights(caller.rights.granted, callee.rights.granted, caller.id):
            right = Right(RightKind.CALL, callee.id)
            if not caller.rights.allows(right):
                raise caller.note_refusal(right, f"call {callee.id}:{run.entry_id}")

    def _check_action(self, panel: Caller, plugin: Plugin, entry_id: str) -> None:
        entry = plugin.report.handlers.get((ENTRY, entry_id))
        if "action:call" not in panel.permissions:
            message = f"This page of plugin '{plugin.id}' needs action:call among its permissions."
        elif entry is None or entry.ui_action is None:
            message = f"Plugin '{plugin.id}' has no action {entry_id!r}. Mark the entry @ui.action."
        else:
            return
        raise HostError(Code.PLUGIN_UI_ACTION_FORBIDDEN, message)


@lru_cache(maxsize=4096)
def _gains_rights(own: frozenset[Right], others: frozenset[Right], own_id: str) -> bool:
    harmless = {CONVERSATION, MODEL, Right(RightKind.CALL, own_id)}
    return not all(map(Rights(own).allows, others - harmless))
