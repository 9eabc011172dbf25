"""The plugin that stands for one MCP server. Its tools and resources are dynamic entries."""

import asyncio
import logging
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mcp import Client, MCPError, types
from mcp.client.oauth import AuthorizationRequiredError

from nekohost.mcp_client import contents
from nekohost.mcp_client.connection import Connection, cause_of
from nekohost.mcp_client.oauth import saved_auth
from nekohost.mcp_client.servers_file import ServersFile
from nekohost.mcp_client.sign_in_files import SignInFiles
from nekohost.support.phrases import phrased
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.wire.messages import ENTRY, Table
from plugin.sdk.plugin import Err, NekoPluginBase, SdkError, lifecycle, neko_plugin
from plugin.sdk.plugin.meta import EventHandler, EventMeta

T = TypeVar("T")

CALL_SECONDS = 300
MAX_LIST_PAGES = 100

_LIST_RESOURCES = types.Tool(
    name="list_resources",
    title="List resources",
    description="List the resources, such as files and records, that this server has to read.",
    input_schema={"type": "object", "properties": {"cursor": {"type": "string"}}},
    annotations=types.ToolAnnotations(read_only_hint=True),
)
_READ_RESOURCE = types.Tool(
    name="read_resource",
    title="Read a resource",
    description="Read one of this server's resources by its URI, or by a template that is filled in.",
    input_schema={"type": "object", "properties": {"uri": {"type": "string"}}, "required": ["uri"]},
    annotations=types.ToolAnnotations(read_only_hint=True),
)

Handler = Callable[[Table, str], Awaitable[Any]]
"""Takes a call's arguments and the id of its run."""


@neko_plugin
class ServerPlugin(NekoPluginBase):
    """When the server's process ends, so does this one, and the host restarts both."""

    @lifecycle(id="startup")
    async def connect(self) -> None:
        logging.getLogger("httpx2").setLevel(logging.WARNING)  # It logs each URL, key and all.
        self._source = source = await self.config.require("mcp")
        self._entry = entry = ServersFile(Path(source["file"])).entry(source["server"])
        self._sign_in = SignInFiles(Path(source["sign_in"]))
        self._sign_in.note_challenge(None)
        self._auth = saved_auth(entry, self._sign_in) if entry.can_sign_in else None
        self._offered: dict[str, tuple[types.Tool, bool]] = {}
        self._stale = asyncio.Event()
        self._tasks = Tasks()
        self._connection = Connection(entry, self._auth, self._stale.set, self._on_lost)
        try:
            await self._ask(self._list)
        except SdkError:
            await self._connection.close()
            raise
        self._tasks.spawn(self._keep_listed())

    @lifecycle(id="shutdown")
    async def disconnect(self) -> None:
        await cancel_all(self._tasks)
        await self._connection.close()

    def _on_lost(self, error: BaseException) -> None:
        cause = self._entry.without_secrets(str(cause_of(error)))
        self.logger.warning("The MCP server {!r} is gone: {}.", self._source["server"], cause)
        if self._entry.command:
            raise SystemExit(1)

    async def _ask(self, send: Callable[[Client], Awaitable[T]], *, is_call: bool = False) -> T:
        """Raises `SdkError`, without the server's secrets."""
        try:
            return await self._connection.request(send)
        except Exception as wrapped:  # noqa: BLE001 - the server is another program
            error, name = cause_of(wrapped), self._source["server"]
        if isinstance(error, AuthorizationRequiredError):
            self._sign_in.note_challenge(error.challenge.params if error.challenge else {})
            message = (
                f"The MCP server {name!r} asks you to sign in. Do so under MCP servers in the "
                f"manager, or run `nekohost mcp-login {shlex.quote(name)}`."
            )
            raise SdkError(phrased(message, "mcp_needs_sign_in", server=name))
        cause = await self._without_secrets(str(error) or type(error).__name__)
        if is_call and type(error) is MCPError:
            raise SdkError(cause)
        message = (
            f"The MCP server {name!r} of {self._source['file']} failed: {cause.rstrip('.')}. "
            "Check its entry there, and this plugin's log."
        )
        raise SdkError(phrased(message, "mcp_failed", server=name, cause=cause))

    async def _without_secrets(self, text: str) -> str:
        tokens = await self._auth.get_tokens() if self._auth else None
        return self._entry.without_secrets(text, tokens.access_token if tokens else "")

    # Listing

    async def _keep_listed(self) -> None:
        while await self._stale.wait():
            self._stale.clear()  # Also if it cannot connect. A new connection sets it again.
            try:
                await self._ask(self._list)
            except SdkError as error:
                self.logger.warning("Its tools could not be listed again. {}", error)

    async def _list(self, client: Client) -> None:
        self._stale.clear()
        if client.server_info and client.server_info.description == self._source["host"]:
            raise ValueError("it is this very host. Mark it disabled")
        tools = await _tools_of(client)
        handlers: dict[str, Handler] = {name: partial(self._call_tool, name) for name in tools}
        offered = {name: (tool, False) for name, tool in tools.items()}
        if client.server_capabilities.resources:
            # Many servers have the capability and no resource. The model is spared their entries.
            is_hidden = await _lists_no_resource(client)
            own = (_LIST_RESOURCES, self._list_resources), (_READ_RESOURCE, self._read_resource)
            for tool, handler in own:
                name = f"mcp_{tool.name}" if tool.name in tools else tool.name
                offered.setdefault(name, (tool, is_hidden))
                handlers.setdefault(name, handler)
        for name, old in self._offered.items():
            if offered.get(name) != old:
                self.unregister_dynamic_entry(name)
        for name, new in offered.items():
            if self._offered.get(name) != new:
                self._register(name, *new, handlers[name])
        self._offered = offered

    def _register(self, name: str, tool: types.Tool, is_hidden: bool, handler: Handler) -> None:
        async def call(**arguments: Any) -> Any:
            run_id = arguments.pop("_ctx")["run_id"]
            try:
                return await handler(arguments, run_id)
            except SdkError as error:
                return Err(error.with_traceback(None))

        hints = tool.annotations or types.ToolAnnotations()
        metadata: Table = {"annotations": hints.model_dump(by_alias=True, exclude_none=True)}
        try:
            meta = EventMeta(
                ENTRY,
                name,
                tool.title or hints.title or name,
                tool.description or "",
                tool.input_schema,
                timeout=CALL_SECONDS,
                llm_result_schema=tool.output_schema,
                metadata=metadata | ({"agent_hidden": True} if is_hidden else {}),
                dynamic=True,
            )
            self.ctx.registry.add(EventHandler(meta, call))
        except (SdkError, ValueError) as error:
            self.logger.warning("The tool {!r} is left out: {}", name, error)

    # Entries

    async def _call_tool(self, name: str, arguments: Table, run_id: str) -> Any:
        async def relay(progress: float, total: float | None, message: str | None) -> None:
            fraction = min(max(progress / total, 0), 1) if total else None
            await self.run_update(
                run_id=run_id, progress=fraction, message=message and message[:512]
            )

        result = await self._ask(
            lambda client: client.call_tool(name, arguments, progress_callback=relay), is_call=True
        )
        if result.is_error:
            text = await self._without_secrets(contents.text_of(result))
            raise SdkError(text or "The tool failed.")
        return contents.data_of(result)

    async def _list_resources(self, arguments: Table, _: str) -> Table:
        cursor = arguments.get("cursor") or None
        return await self._ask(partial(_resources_of, cursor=cursor), is_call=True)

    async def _read_resource(self, arguments: Table, _: str) -> Any:
        if not isinstance(uri := arguments.get("uri"), str):
            raise SdkError("Give the resource's uri, as text.")
        result = await self._ask(lambda client: client.read_resource(uri), is_call=True)
        return contents.data_of_resource(result.contents)


async def _tools_of(client: Client) -> dict[str, types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursor = None
    for _ in range(MAX_LIST_PAGES if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            break
    return tools


async def _resources_of(client: Client, cursor: str | None) -> Table:
    """One page. The first also has the templates, which a server need not offer."""
    page = await client.list_resources(cursor=cursor)
    listing: Table = {"resources": list(map(contents.listed, page.resources))}
    if cursor is None:
        with suppress(MCPError):
            templates = (await client.list_resource_templates()).resource_templates
            listing["templates"] = list(map(contents.listed, templates))
    return listing | ({"cursor": page.next_cursor} if page.next_cursor else {})


async def _lists_no_resource(client: Client) -> bool:
    try:
        return not any((await _resources_of(client, None)).values())
    except (MCPError, ValueError):  # That must not cost the server its tools.
        return True
