"""The plugin that stands for one MCP server: each of the server's tools is a dynamic entry."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from nekohost.mcp_client.connecting import read_entry, transport
from nekohost.support.tasks import cancel_all
from nekohost.wire.messages import ENTRY
from plugin.sdk.plugin import Err, NekoPluginBase, SdkError, lifecycle, neko_plugin
from plugin.sdk.plugin.meta import EventHandler, EventMeta

CALL_SECONDS = 300
MAX_LIST_PAGES = 100


@neko_plugin
class Bridge(NekoPluginBase):
    """When its server goes, it exits, and the host restarts both as after any crash."""

    _client: Client

    @lifecycle(id="startup")
    async def connect(self) -> None:
        logging.getLogger("httpx2").setLevel(logging.WARNING)  # It logs each URL, key and all.
        self._source = await self.config.require("mcp")
        self._entry = read_entry(Path(self._source["file"]), self._source["server"])
        self._tools: dict[str, types.Tool] = {}
        self._stale = asyncio.Event()
        self._listed = asyncio.get_running_loop().create_future()
        self._session = asyncio.create_task(self._stay_connected())
        await self._listed

    @lifecycle(id="shutdown")
    async def disconnect(self) -> None:
        await cancel_all([self._session])

    async def _stay_connected(self) -> None:
        """One task enters and leaves the client, as its cancel scopes require."""
        closed = asyncio.Event()
        client = Client(
            transport(self._entry, closed.set), message_handler=self._on_message, cache=None
        )
        try:
            async with client as self._client, asyncio.TaskGroup() as tasks:
                if client.server_info and client.server_info.description == self._source["host"]:
                    raise ValueError("it is this very host. Mark it disabled")
                tasks.create_task(self._subscribe())
                tasks.create_task(self._keep_listed())
                await closed.wait()
                raise ConnectionError("it closed the connection")
        except Exception as error:  # noqa: BLE001 - the server is another program
            where = f"The MCP server {self._source['server']!r} of {self._source['file']}"
            remedy = "Check its entry there, and this plugin's log."
            problem = f"{where} failed: {self._explain(error)}. {remedy}"
        if not self._listed.done():
            self._listed.set_exception(SdkError(problem))
        elif not self._session.cancelling():
            self.logger.error(problem)
            raise SystemExit(1)

    async def _keep_listed(self) -> None:
        await self._list_tools()
        self._listed.set_result(None)
        while await self._stale.wait():
            await self._list_tools()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale.set()

    async def _subscribe(self) -> None:
        """Since the handshake era, a server tells of changes only when asked."""
        tools = self._client.server_capabilities.tools
        if (
            self._client.protocol_version in MODERN_PROTOCOL_VERSIONS
            and tools
            and tools.list_changed
        ):
            async with self._client.listen(tools_list_changed=True) as changes:
                self._stale.set()  # The first listing may have come before the subscription.
                async for _ in changes:
                    self._stale.set()

    async def _list_tools(self) -> None:
        self._stale.clear()
        tools: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(MAX_LIST_PAGES if self._client.server_capabilities.tools else 0):
            page = await self._client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        for name, old in self._tools.items():
            if tools.get(name) != old:
                self.unregister_dynamic_entry(name)
        for name, tool in tools.items():
            if self._tools.get(name) != tool:
                self._register(tool)
        self._tools = tools

    def _register(self, tool: types.Tool) -> None:
        hints = tool.annotations or types.ToolAnnotations()
        try:
            meta = EventMeta(
                ENTRY,
                tool.name,
                tool.title or tool.name,
                tool.description or "",
                tool.input_schema,
                timeout=CALL_SECONDS,
                metadata={"annotations": hints.model_dump(by_alias=True, exclude_none=True)},
                dynamic=True,
            )
            self.ctx.registry.add(EventHandler(meta, self._handler(tool.name)))
        except (SdkError, ValueError) as error:
            self.logger.warning("The tool {!r} is left out: {}", tool.name, error)

    def _handler(self, name: str) -> Callable[..., Awaitable[Any]]:
        async def call(**arguments: Any) -> Any:
            run_id = arguments.pop("_ctx")["run_id"]

            async def relay(progress: float, total: float | None, message: str | None) -> None:
                fraction = min(max(progress / total, 0), 1) if total else None
                text = message and message[:512]
                await self.run_update(run_id=run_id, progress=fraction, message=text)

            try:
                result = await self._client.call_tool(name, arguments, progress_callback=relay)
            except MCPError as error:
                return Err(SdkError(self._explain(error)))
            text = "\n".join(filter(None, map(_text_of, result.content)))
            if result.is_error:
                return Err(SdkError(self._entry.without_secrets(text) or "The tool failed."))
            return _data_of(result, text)

        return call

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return self._entry.without_secrets(str(error) or type(error).__name__)


def _data_of(result: types.CallToolResult, text: str) -> Any:
    """Images take the form in which an LLM tool returns them, so that they reach the model."""
    output = text if result.structured_content is None else result.structured_content
    images = [
        {"data_b64": block.data, "mime": block.mime_type}
        for block in result.content
        if isinstance(block, types.ImageContent)
    ]
    return {"output": output, "images": images} if images else output


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
        case types.ImageContent():
            return ""
    return f"[{block.type} content, which nekohost does not pass on]"
