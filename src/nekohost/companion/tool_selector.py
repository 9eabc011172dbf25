"""Choosing the tools for one request, so that the prompt stays bounded whatever is installed."""

from collections.abc import Iterable

from nekohost.models import SavedModel
from nekohost.support.tokens import count_tokens
from nekohost.tools.answers import Answer
from nekohost.tools.tool import SEARCH_TOOL_NAME, Tool
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.messages import Table
from nekohost.wire.values import to_json

MAX_WHOLE_CATALOG = 48
MAX_LLM_TOOLS = 96
MATCHES = 10
REMEMBERED = 16
"""With the limits above, this stays under the 128 tools that providers take."""

_WHOLE_SHARE, _LLM_TOOL_SHARE = 0.5, 0.3
_SEARCH_TOOL: Table = {
    "name": SEARCH_TOOL_NAME,
    "description": "Many more tools exist than are listed. Search them; those found are added.",
    "parameters": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "Keywords for what is needed"}},
        "required": ["query"],
    },
}


class ToolSelector:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._recent: list[str] = []
        self._offered: list[str] = []

    async def definitions(self, request: str, model: SavedModel) -> list[Table]:
        """The `tools` of a request about `request`."""
        tools = self._toolbox.available() if model.tools else []
        budget = model.context_tokens * _WHOLE_SHARE
        if len(tools) <= MAX_WHOLE_CATALOG and len(_fitting(tools, budget)) == len(tools):
            functions = [_function(tool) for tool in tools]
        else:
            chosen = await self._select(tools, request, model.context_tokens)
            functions = [_SEARCH_TOOL, *map(_function, chosen)]
        return [{"type": "function", "function": function} for function in functions]

    async def find(self, arguments: Table) -> Answer:
        """Answer a call of the search tool."""
        found = await self._toolbox.search(str(arguments.get("query", "")), MATCHES)
        self.remember(*(tool.name for tool in found))
        listed = [{"name": tool.name, "description": tool.description[:200]} for tool in found]
        return Answer({"tools": listed} if listed else "Nothing matches. Try other words.")

    def remember(self, *names: str) -> None:
        """Keep offering these for a while, so that "do that again" works."""
        self._recent = list(dict.fromkeys([*names, *self._recent]))[:REMEMBERED]

    async def _select(self, tools: list[Tool], request: str, context_tokens: int) -> list[Tool]:
        llm_tools = [tool for tool in tools if tool.is_llm_tool][:MAX_LLM_TOOLS]
        always = _fitting(llm_tools, context_tokens * _LLM_TOOL_SHARE)
        by_name = {tool.name: tool for tool in tools}
        recent = [by_name[name] for name in self._recent if name in by_name]
        matches = await self._toolbox.search(request, MATCHES)
        # The best of each kind comes first, in case the budget runs out.
        likely = [*recent[:3], *matches[:3], *recent[3:MATCHES], *matches[3:], *recent[MATCHES:]]
        budget = context_tokens * _WHOLE_SHARE
        # Any change of tools costs the provider's cache of the whole conversation.
        offered = _fitting((by_name[name] for name in self._offered if name in by_name), budget)
        if not {*always, *recent, *matches[:3]} <= set(offered):
            wanted = dict.fromkeys([*always, *likely])
            with_earlier = [*(wanted | dict.fromkeys(offered))]
            offered = _fitting(with_earlier[: max(len(wanted), MAX_WHOLE_CATALOG)], budget)
        self._offered = [tool.name for tool in offered]
        return offered


def _fitting(tools: Iterable[Tool], tokens: float) -> list[Tool]:
    fitting = []
    for tool in tools:
        if (cost := count_tokens(to_json(_function(tool)).decode())) <= tokens:
            fitting.append(tool)
            tokens -= cost
    return fitting


def _function(tool: Tool) -> Table:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema}
