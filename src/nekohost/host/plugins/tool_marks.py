"""What a plugin's author, and the user, have said about letting an AI run an entry."""

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.preferences import ApprovalSetting
from nekohost.wire.messages import HandlerInfo


def is_dangerous(plugin: Plugin, handler: HandlerInfo) -> bool:
    return any(map(_is_marked, _with_twins(plugin, handler)))


def approval_setting(plugin: Plugin, handler: HandlerInfo) -> ApprovalSetting | None:
    """The user's choice for this tool, or else for its plugin, if they have made one."""
    preference = plugin.preference
    if not preference.tool_approvals:
        return preference.approval
    choices = (preference.tool_approvals.get(each.id) for each in _with_twins(plugin, handler))
    return next(filter(None, choices), preference.approval)


def _with_twins(plugin: Plugin, handler: HandlerInfo) -> list[HandlerInfo]:
    """A method may be both an entry and an LLM tool. What holds for one holds for the other."""
    return [handler, *plugin.report.by_method.get(handler.method, ())]


def _is_marked(handler: HandlerInfo) -> bool:
    """Hints can add a mark, and never take one away."""
    action, hints = handler.ui_action or {}, handler.metadata.get("annotations")
    if action.get("confirm") or action.get("tone") == "danger":
        return True
    # In MCP, a tool that is not read-only is destructive unless it says otherwise.
    return isinstance(hints, dict) and (
        hints.get("destructiveHint", hints.get("readOnlyHint") is not True) is not False
    )
