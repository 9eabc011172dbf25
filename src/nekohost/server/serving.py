"""Serving a host over HTTP."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial
from typing import cast

import uvicorn
from starlette.types import ASGIApp

from nekohost.companion import Companion
from nekohost.host import Host
from nekohost.host.calls.callers import HTTP, Token
from nekohost.mcp_client.servers import McpServers
from nekohost.models import Models
from nekohost.server.access import Guard
from nekohost.server.app import PAGE_ROUTERS, create_app
from nekohost.server.callers import CALLER
from nekohost.server.credentials import Credentials, load_token
from nekohost.server.exposure import Exposure
from nekohost.server.listening import Address, listen_beside
from nekohost.server.origins import Origins
from nekohost.server.pages.events import PageEvents
from nekohost.server.protocol import Protocol
from nekohost.server.routes.plugins import get_media
from nekohost.server.tokens import Tokens
from nekohost.server.unread_replies import UnreadReplies
from nekohost.support.errors import Code, HostError
from nekohost.support.files import write_atomically


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.accepting = asyncio.Event()
        self.stopping = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They are the application's.

    async def accept(self, listener: socket.socket) -> None:
        """Serve one more socket, until the server stops."""
        protocol = partial(
            cast(Callable[..., asyncio.Protocol], self.config.http_protocol_class),
            config=self.config,
            server_state=self.server_state,
            app_state=self.lifespan.state,
        )
        self.servers.append(await asyncio.get_running_loop().create_server(protocol, sock=listener))

    def hang_up_on(self, token: Token) -> None:
        """Looking for its requests now spares each of them the cost of being kept track of."""
        for connection in list(self.server_state.connections):
            reply = getattr(connection, "cycle", None)
            is_open = reply and not reply.response_complete
            if reply and is_open and reply.scope.get(CALLER, HTTP).token == token:
                connection.transport.abort()

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second to look for a signal."""
        self.accepting.set()
        await self.stopping.wait()
        # An event stream never ends by itself, so it is not waited for.
        for connection in list(self.server_state.connections):
            reply = getattr(connection, "cycle", None)
            if reply and reply.response_started and not reply.response_complete:
                connection.transport.close()


@asynccontextmanager
async def serving(
    host: Host,
    models: Models,
    companion: Companion,
    listener: socket.socket,
    *,
    mcp_servers: McpServers | None = None,
    exposure: Exposure | None = None,
) -> AsyncIterator[Address]:
    """Serve an open host on a socket from `listen`, and tell the command line where."""
    address = Address(listener.getsockname()[1], load_token(host.layout))
    exposure = exposure or Exposure()
    origins = Origins(host.layout, address.port)
    credentials = Credentials(host.layout, address.token, address.port)
    main = create_app(host)
    main.state.companion, main.state.credentials = companion, credentials
    main.state.models = models
    main.state.mcp_servers = mcp_servers or McpServers(host)
    main.state.tokens = tokens = Tokens(host.layout)
    main.state.exposure, main.state.page_storage_turn = exposure, asyncio.Lock()
    main.state.origins, main.state.page_events = origins, PageEvents(host)

    @cache  # Built at its first request, since most runs open no static page.
    def pages() -> ASGIApp:
        app = create_app(host, PAGE_ROUTERS)
        app.state = main.state
        app.get("/media/{media_id}")(get_media)  # Only its uploader is told an image's id.
        return app

    config = uvicorn.Config(
        Guard(main, pages, host, credentials, tokens, origins, exposure),
        http=cast(type[Protocol], partial(Protocol, UnreadReplies(host.layout.address.parent))),
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)

    def cut_off(token: Token) -> None:
        host.access.revoke(token)
        for run in host.calls.history.active.values():
            if run.caller.token == token:
                run.cancel("Its token was revoked.")
        server.hang_up_on(token)

    running = asyncio.create_task(server.serve([listener]))
    running.add_done_callback(lambda _: server.accepting.set())
    try:
        await server.accepting.wait()
        if not server.started:
            raise HostError(Code.INTERNAL, "The server could not start. The cause is logged above.")
        if second := listen_beside(listener, exposure):
            await server.accept(second)
        await origins.open([plugin.id for plugin in host.plugins], server.accept)
        written = {**vars(address), "session": credentials.cli_session}
        write_atomically(host.layout.address, json.dumps(written).encode())
        with tokens.revoked.connected(cut_off):
            yield address
    finally:
        host.layout.address.unlink(missing_ok=True)
        server.stopping.set()
        await companion.stop_for_good()  # Those who wait for a reply get one that says why.
        await running
