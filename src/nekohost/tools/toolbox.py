"""The tools that are on offer now, and calling them."""

import asyncio
from collections.abc import Callable
from functools import partial

from msgspec import Raw, structs

from nekohost.host import Host, Plugin, Run, Status
from nekohost.host.calls.callers import Caller
from nekohost.host.plugins.tool_marks import approval_setting
from nekohost.support.errors import HostError
from nekohost.tools.answers import Answer, answer_of, failure
from nekohost.tools.search import ToolIndex
from nekohost.tools.tool import Tool, tools_of
from nekohost.wire.large_values import encoded_arguments, read_in_parts, unsendable_arguments
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE


class Toolbox:
    """Follows those of the host's plugins that `caller` may reach. It does no work until it is asked."""

    def __init__(self, host: Host, caller: Caller) -> None:
        self._host = host
        self._caller = caller
        self._checked_at: object = None
        self._made_from: object = None
        self._by_name: dict[str, Tool] = {}
        self._available: list[Tool] = []
        self._index: tuple[list[Tool], ToolIndex] | None = None

    def available(self) -> list[Tool]:
        """The tools of the plugins that are running."""
        self._refresh()
        return self._available

    def get(self, name: str) -> Tool | None:
        """Also a tool of a stopped plugin, so that its caller can be told what is wrong."""
        self._refresh()
        return self._by_name.get(name)

    async def search(self, query: str, limit: int) -> list[Tool]:
        tools = self.available()
        if self._index is None or self._index[0] is not tools:
            self._index = tools, await asyncio.to_thread(ToolIndex, tools)
        return self._index[1].search(query, limit)

    async def call(
        self,
        name: str,
        arguments: Table | Raw,
        *,
        context: Table | None = None,
        on_progress: Callable[[Run], object] | None = None,
        pushers: frozenset[str] = frozenset(),
    ) -> Answer:
        """A failure is an answer too. Cancel the awaiting task to cancel the handler.

        `pushers` are the plugins whose pushes began the turn, if the user did not. Large
        `arguments` are best given as the `Raw` JSON of their object, which is read on a thread.
        """
        tool = self.get(name)
        if tool is None:
            return failure("TOOL_NOT_REGISTERED", f"There is no tool {name[:200]!r}.")
        try:
            if isinstance(arguments, Raw):
                args = await asyncio.to_thread(_encoded_arguments, tool, arguments)
            else:
                args = _arguments(tool, arguments)
        except HostError as error:
            return failure(error.code, error.message)
        caller = structs.replace(self._caller, pushers=pushers)
        run = Run(tool.plugin.id, tool.entry_id, args, caller=caller, on_progress=on_progress)
        run.context = context or {}
        await self._host.calls.perform(run)
        return await answer_of(run, tool, self._host.conversation.names)

    def _refresh(self) -> None:
        signals, character = self._host.signals, self._host.conversation.names.character
        moment = signals.plugin_changed.count, signals.plugin_removed.count, character
        if moment == self._checked_at:
            return
        plugins = list(self._host.plugins)
        # Most changes, such as one of config, leave the tools and so the search index as they are.
        facts = [
            (p, p.manifest, p.i18n, p.preference, _answers_calls(p), [*p.report.handlers.values()])
            for p in plugins
        ]
        if (facts, character) != self._made_from:
            may_reach = partial(self._host.access.may_reach, self._caller)
            tools = [tool for tool in tools_of(plugins, character) if may_reach(tool.plugin.id)]
            self._by_name = {tool.name: tool for tool in tools}
            self._available = [tool for tool in tools if _is_on_offer(tool)]
        self._checked_at, self._made_from = moment, (facts, character)


def _arguments(tool: Tool, given: Table) -> Table:
    """`_ctx` is the host's word on who is calling, so a model does not get to write it."""
    return tool.arguments_from({key: value for key, value in given.items() if key != "_ctx"})


def _encoded_arguments(tool: Tool, text: Raw) -> Table:
    try:
        return encoded_arguments(_arguments(tool, read_in_parts(text)))
    except UNENCODABLE as error:
        raise unsendable_arguments(error) from None


def _is_on_offer(tool: Tool) -> bool:
    return _answers_calls(tool.plugin) and approval_setting(tool.plugin, tool.handler) != "deny"


def _answers_calls(plugin: Plugin) -> bool:
    return plugin.is_up or plugin.status is Status.STARTING
