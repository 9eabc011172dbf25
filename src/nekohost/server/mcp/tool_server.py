"""The toolbox as an MCP server, for clients of the handshake era and of the one after it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from msgspec import Raw

from nekohost.host import Host, Run
from nekohost.host.calls.callers import Caller
from nekohost.mcp_client import identity_of
from nekohost.server.mcp.tool_calls import result_of, result_pieces
from nekohost.support.sizes import KIB
from nekohost.support.tasks import Tasks
from nekohost.support.version import __version__
from nekohost.tools.answers import Answer, fraction_done
from nekohost.tools.output_schemas import mismatch
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.large_values import LARGE_BYTES
from nekohost.wire.messages import Table

STARTUP_WAIT_SECONDS = 10
"""Many clients list the tools only once, so that first list waits for starting plugins."""
SETTLE_SECONDS = 0.1
MAX_UNSENT_PROGRESS = 100
QUICKLY_CHECKED_BYTES = 4 * KIB
DETOUR = "nekohost.mcp.detour"
"""The key of a request's `Detour` in its scope."""

Context = ServerRequestContext[Any]
Report: TypeAlias = Callable[[float, float | None, str | None], Coroutine[Any, Any, object]]
"""Sends a progress notification: how far, of how much, and its text."""


@dataclass
class Detour:
    """Takes the large parts of one HTTP call round the SDK."""

    arguments: Table | Raw | None = None
    result: AsyncIterator[bytes] | None = None
    stand_in: str = field(default_factory=secrets.token_hex)
    """The text of the result that the SDK is given in place of `result`."""


class ToolServer(Server[Any]):
    """It knows only of the tools that `caller` may use."""

    def __init__(self, host: Host, caller: Caller) -> None:
        self._host = host
        self._toolbox = Toolbox(host, caller)
        self._changes = InMemorySubscriptionBus()
        super().__init__(
            "nekohost",
            version=__version__,
            description=identity_of(host.layout),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._changes),
            # No schema of ours puts an argument in a header. Saying so saves a listing per call.
            get_tool_input_schema=lambda name: None,
        )
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._keep_informed
        )
        stamp = {types.SERVER_INFO_META_KEY: self.server_info_stamp}
        self.modern_fields: Table = {"resultType": "complete", "_meta": stamp}
        """What each result has since the handshake era."""

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    async def announce_changes(self) -> None:
        """Runs until it is cancelled."""
        changed, signals = asyncio.Event(), self._host.signals
        known = self._listing()
        with (
            signals.plugin_changed.connected(lambda _: changed.set()),
            signals.plugin_removed.connected(lambda _: changed.set()),
        ):
            while await changed.wait():
                await asyncio.sleep(SETTLE_SECONDS)
                changed.clear()
                if (listing := self._listing()) != known:
                    known = listing
                    await self._changes.publish(ToolsListChanged())

    async def answer(
        self, name: str, arguments: Table | Raw, report: Report | None
    ) -> tuple[Answer, bool]:
        """Call a tool. Also returns whether its output is sent as structured content."""
        if (tool := self._toolbox.get(name)) is None:
            await self._plugins_started()
            tool = self._toolbox.get(name)
        progress = _ProgressRelay(report) if report else None
        on_progress = progress.send if progress else None
        answer = await self._toolbox.call(name, arguments, on_progress=on_progress)
        if progress:
            await progress.flush()
        if not (tool and (schema := tool.output_schema)):
            # Some clients show the model only the structured part, so it must be all there is.
            has_more = answer.pictures or answer.image_warnings or answer.exports
            return answer, isinstance(answer.output, dict) and not has_more
        if answer.is_error:
            return answer, False  # Some clients would hold even an error to the schema.
        if answer.size <= QUICKLY_CHECKED_BYTES:
            fault = mismatch(answer.output, schema)
        else:
            fault = await asyncio.to_thread(mismatch, answer.output, schema)
        if fault is None:
            return answer, True
        # A client would throw it away. As an error, the model still gets to read it.
        error = f"The tool has run, but its result does not match its schema: {fault}."
        output = {"error": error, "result": answer.output}
        return replace(answer, output=output, is_error=True), False

    def _listing(self) -> list[types.Tool]:
        return [
            types.Tool(
                name=tool.name,
                title=tool.title,
                description=tool.description,
                input_schema=tool.mcp_schema,
                output_schema=tool.output_schema,
                annotations=types.ToolAnnotations(**hints) if (hints := tool.annotations) else None,
            )
            for tool in self._toolbox.available()
        ]

    async def _keep_informed(self, ctx: Context, _: object) -> None:
        """A client of the handshake era hears of changes unasked, until its session ends."""
        changed = asyncio.Event()
        unsubscribe = self._changes.subscribe(lambda _: changed.set())
        try:
            while await changed.wait():
                changed.clear()
                await ctx.session.send_tool_list_changed()
        finally:
            unsubscribe()

    async def _list_tools(self, ctx: Context, _: object) -> types.ListToolsResult:
        await self._plugins_started()
        return types.ListToolsResult(tools=self._listing())

    async def _call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        detour: Detour | None = ctx.request.scope.get(DETOUR) if ctx.request else None
        arguments = (detour and detour.arguments) or params.arguments or {}
        answer, is_structured = await self.answer(
            params.name, arguments, ctx.session.report_progress
        )
        if detour is None or answer.size <= LARGE_BYTES:
            return types.CallToolResult.model_validate_json(result_of(answer, is_structured, {}))
        is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        more = self.modern_fields if is_modern else {}
        detour.result = await result_pieces(answer, is_structured, more)
        return types.CallToolResult(content=[types.TextContent(text=detour.stand_in)])

    async def _plugins_started(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(STARTUP_WAIT_SECONDS):
                for plugin in self._host.plugins:
                    await plugin.settled()


class _ProgressRelay:
    """MCP requires the number to rise with every notice, even one that has only new text."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._last = -1.0
        self._unsent = Tasks()

    def send(self, run: Run) -> None:
        if len(self._unsent) < MAX_UNSENT_PROGRESS:
            fraction = fraction_done(run)
            self._last = max(fraction or 0.0, self._last + 1e-9)
            text = run.progress.message or run.progress.stage
            self._unsent.spawn(self._report(self._last, None if fraction is None else 1, text))

    async def flush(self) -> None:
        if self._unsent:
            await asyncio.wait(self._unsent)
