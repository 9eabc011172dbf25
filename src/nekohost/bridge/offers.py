"""The entries and tools that N.E.K.O is offered: those that an AI may use."""

import hashlib

from nekohost.bridge.protocol import PLUGIN_ID, Offer
from nekohost.host import Host
from nekohost.host.calls.callers import BRIDGE
from nekohost.host.calls.calls import DEFAULT_TIMEOUT
from nekohost.host.plugins.plugin_views import text_of
from nekohost.tools.tool import Tool
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.values import to_json

MAX_TOOL_SECONDS = 300
"""N.E.K.O's limit."""


class Offers:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._toolbox = Toolbox(host, BRIDGE)
        self._made_from: object = None
        self._current: tuple[str, list[Offer]] = "", []

    def tool(self, name: str) -> Tool | None:
        tool = self._toolbox.get(name)
        return tool if tool and tool.plugin.id != PLUGIN_ID else None

    def current(self, *, has_tools: bool) -> tuple[str, list[Offer]]:
        """Their revision, which depends on nothing but their content, and the offers."""
        tools, locale = self._toolbox.available(), self._host.conversation.names.locale
        if (tools, locale, has_tools) != self._made_from:
            own = (tool for tool in tools if tool.plugin.id != PLUGIN_ID)
            offers = [_offer(tool, locale, has_tools) for tool in own]
            self._current = hashlib.sha256(to_json(offers)).hexdigest(), offers
            self._made_from = tools, locale, has_tools
        return self._current


def _offer(tool: Tool, locale: str, has_tools: bool) -> Offer:
    plugin, handler = tool.plugin, tool.handler
    title, description, schema = plugin.i18n.resolve(
        [handler.name or tool.own_name, handler.description, handler.input_schema], locale=locale
    )
    as_tool, timeout = tool.is_llm_tool and has_tools, handler.timeout
    if as_tool:
        timeout = min(timeout or DEFAULT_TIMEOUT, MAX_TOOL_SECONDS)
    # An entry's id has `__` in it, which keeps it apart from the bridge's own entries and methods.
    is_stand_in = tool.is_llm_tool and not as_tool
    return Offer(
        id=f"tool__{tool.name}" if is_stand_in else tool.name,
        name=tool.name,
        as_tool=as_tool,
        title=str(title),
        description=f"[{text_of(plugin, 'name', locale) or plugin.id}] {description or title}",
        schema=schema,
        timeout=timeout,
        result_fields=handler.llm_result_fields,
        role=handler.tool.role if handler.tool else None,
    )
