"""The toolbox as an MCP server, for clients of the handshake era and of the one after it."""

import asyncio
from contextlib import suppress
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from nekohost.host import Host, Run
from nekohost.host.calls.callers import MCP
from nekohost.mcp_client import identity_of
from nekohost.server.callers import token_of
from nekohost.support.tasks import Tasks
from nekohost.support.version import __version__
from nekohost.tools.answers import Answer, fraction_done
from nekohost.tools.toolbox import Toolbox

STARTUP_WAIT_SECONDS = 10
"""Many clients list the tools only once, so that first list waits for starting plugins."""
SETTLE_SECONDS = 0.1
MAX_UNSENT_PROGRESS = 100

Context = ServerRequestContext[Any]


class ToolServer(Server[Any]):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._toolbox = Toolbox(host, MCP)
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

    def _listing(self) -> list[types.Tool]:
        return [
            types.Tool(
                name=tool.name,
                title=tool.title,
                description=tool.description,
                input_schema=tool.schema,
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
        if self._toolbox.get(params.name) is None:
            await self._plugins_started()
        progress = _ProgressRelay(ctx)
        token = None if ctx.request is None else token_of(ctx.request)
        answer = await self._toolbox.call(
            params.name, params.arguments or {}, on_progress=progress.send, token=token
        )
        await progress.flush()
        return _result(answer)

    async def _plugins_started(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(STARTUP_WAIT_SECONDS):
                for plugin in self._host.plugins:
                    await plugin.settled()


class _ProgressRelay:
    """MCP requires the number to rise with every notice, even one that has only new text."""

    def __init__(self, ctx: Context) -> None:
        self._session = ctx.session
        self._last = -1.0
        self._unsent = Tasks()

    def send(self, run: Run) -> None:
        if len(self._unsent) < MAX_UNSENT_PROGRESS:
            fraction = fraction_done(run)
            self._last = max(fraction or 0.0, self._last + 1e-9)
            text = run.progress.message or run.progress.stage
            notice = self._session.report_progress(
                self._last, None if fraction is None else 1, text
            )
            self._unsent.spawn(notice)

    async def flush(self) -> None:
        if self._unsent:
            await asyncio.wait(self._unsent)


def _result(answer: Answer) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=answer.text)]
    for picture in answer.pictures:
        content.append(types.ImageContent(data=picture.base64, mime_type=picture.mime))
        if picture.caption:
            content.append(types.TextContent(text=picture.caption))
    # Some clients show the model only the structured part if there is one, so it must be all.
    has_more = answer.pictures or answer.image_warnings or answer.exports
    is_all = isinstance(answer.output, dict) and not has_more
    structured = {"structured_content": answer.output} if is_all else {}
    return types.CallToolResult(content=content, is_error=answer.is_error, **structured)
