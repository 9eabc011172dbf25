"""The MCP servers that the host runs as plugins, and signing in to them."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from msgspec import Struct
from starlette.types import Scope

from nekohost.mcp_client.masks import Masks
from nekohost.mcp_client.server_entry import ServerEntry, readable_part
from nekohost.mcp_client.servers import McpServers
from nekohost.mcp_client.servers_file import ServersFile
from nekohost.server.replies import replies
from nekohost.server.web import Json, from_state, json_body, read_object, shaped
from nekohost.support.errors import HostError
from nekohost.wire.messages import Table

_CALLBACK = "/mcp-sign-in/{issuer_hash}"
_SIGNED_IN = (
    "You are signed in, and can close this tab.\n"
    "サインインしました。このタブは閉じてかまいません。\n"
    "已登录，可以关闭此标签页。\n"
)
_PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


Servers = Annotated[McpServers, from_state("mcp_servers")]
router = APIRouter(tags=["MCP servers"])


class McpServer(Struct):
    name: str
    plugin_id: str | None
    """None while it is not served."""
    entry: ServerEntry
    """A mask stands in for each value that may be secret. Send it back to keep that value."""
    sign_in: Literal["needed", "done", "possible"] | None


class McpServerList(Struct):
    file: str
    servers: list[McpServer]


class NewMcpServer(Struct):
    name: str
    entry: Table


class McpSignInRequest(Struct):
    from_manager: bool = False
    """Whether the browser is sent to the manager afterwards."""


class McpSignIn(Struct):
    server: str
    url: str
    """For the user's browser."""
    state: str
    is_over: bool


@router.get("/api/mcp-servers")
@replies(McpServerList)
async def list_servers(servers: Servers) -> Json:
    file = await servers.read()
    views = [_view(servers, file, name) for name in file.items]
    return Json(McpServerList(str(servers.path), views))


@router.post("/api/mcp-servers", openapi_extra=json_body(NewMcpServer))
@replies(McpServerList)
async def add_server(request: Request, servers: Servers) -> Json:
    """`entry` is an item of an mcpServers file. The reply does not wait for the server's start."""
    new = shaped(await read_object(request), NewMcpServer)
    await servers.add(new.name, new.entry)
    return await list_servers(servers)


@router.post("/api/mcp-servers/reload")
@replies(McpServerList)
async def reload_servers(servers: Servers) -> Json:
    """Start, restart and remove servers, as the file now has them."""
    await servers.reload()
    return await list_servers(servers)


@router.put("/api/mcp-servers/{name:path}", openapi_extra=json_body())
@replies(McpServerList)
async def change_server(name: str, request: Request, servers: Servers) -> Json:
    """The body is the server's whole new entry."""
    await servers.change(name, await read_object(request))
    return await list_servers(servers)


@router.delete("/api/mcp-servers/{name:path}")
@replies(McpServerList)
async def remove_server(name: str, servers: Servers) -> Json:
    await servers.remove(name)
    return await list_servers(servers)


@router.post("/api/mcp-sign-ins/{name:path}", openapi_extra=json_body(McpSignInRequest))
@replies(McpSignIn)
async def begin_sign_in(name: str, request: Request, servers: Servers) -> Json:
    wish = shaped(await read_object(request), McpSignInRequest)
    state = request.app.state  # OAuth allows an address without TLS only on loopback.
    redirect_uri = (state.exposure.tls_origin or state.origins.main) + _CALLBACK
    attempt = await servers.begin_sign_in(name, redirect_uri, from_manager=wish.from_manager)
    return await get_sign_in(attempt.state, servers)


@router.get("/api/mcp-sign-ins")
@replies(McpSignIn)
async def get_sign_in(state: str, servers: Servers) -> Json:
    """If the sign-in has failed, the reply is its error."""
    attempt = servers.attempt(state)
    if attempt.error:
        raise attempt.error
    return Json(McpSignIn(attempt.server, attempt.url, state, attempt.is_over))


@router.delete("/api/mcp-sign-ins/{name:path}")
@replies(McpServerList)
async def sign_out(name: str, servers: Servers) -> Json:
    await servers.sign_out(name)
    return await list_servers(servers)


@router.get(_CALLBACK, include_in_schema=False)
async def finish_sign_in(request: Request, servers: Servers, state: str = "") -> Response:
    """It is public. The browser brings no token, but only one that began a sign-in has `state`."""
    attempt = servers.attempt(state)
    here = f"{request.app.state.origins.main}{request.url.path}?{request.url.query}"
    await servers.finish_sign_in(attempt, here)
    if attempt.from_manager:
        return RedirectResponse(f"/mcp-servers?sign_in={state}", 303, _PRIVATE)
    if attempt.error:
        return PlainTextResponse(attempt.error.message, attempt.error.http_status, _PRIVATE)
    return PlainTextResponse(_SIGNED_IN, 200, _PRIVATE)


def is_sign_in_callback(scope: Scope) -> bool:
    path: str = scope["path"]
    return scope["method"] == "GET" and path.startswith(_CALLBACK.partition("{")[0])


def _view(servers: McpServers, file: ServersFile, name: str) -> McpServer:
    plugin, files = servers.plugin_of(name), servers.sign_in_files(name)
    shown = Masks(readable_part(file.items[name])).entry
    view = McpServer(name, plugin.id if plugin else None, shown, None)
    with suppress(HostError):  # Its plugin tells what is wrong.
        if (entry := file.entry(name)).can_sign_in:
            view.sign_in = "done" if files.grant_for(entry.url) else "possible"
            if files.challenge is not None:
                view.sign_in = "needed"
    return view
