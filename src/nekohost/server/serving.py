"""Serving a host on a loopback port."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial
from typing import cast

import uvicorn
from starlette.types import ASGIApp

from nekohost.companion import Companion
from nekohost.host import Host
from nekohost.server.access import Guard, load_token
from nekohost.server.app import PAGE_ROUTERS, create_app
from nekohost.server.listening import Address, listen_for_pages
from nekohost.server.origins import Origins
from nekohost.server.pages.events import PageEvents
from nekohost.server.protocol import Protocol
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
    host: Host, companion: Companion, listener: socket.socket
) -> AsyncIterator[Address]:
    """Serve an open host on a socket from `listen`, and tell the command line where."""
    address = Address(listener.getsockname()[1], load_token(host.layout))
    pages_listener = listen_for_pages(host.layout)
    origins = Origins(address.port, pages_listener.getsockname()[1])
    main, page_events = create_app(host), PageEvents(host)
    main.state.companion = companion
    main.state.origins, main.state.page_events = origins, page_events

    @cache  # Built at its first request, since most runs open no static page.
    def pages() -> ASGIApp:
        app = create_app(host, PAGE_ROUTERS)
        app.state = main.state
        return app

    config = uvicorn.Config(
        Guard(main, pages, host, address.token, origins),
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
    running = asyncio.create_task(server.serve([listener, pages_listener]))
    running.add_done_callback(lambda _: server.accepting.set())
    try:
        await server.accepting.wait()
        if not server.started:
            raise HostError(Code.INTERNAL, "The server could not start. The cause is logged above.")
        write_atomically(host.layout.address, json.dumps(vars(address)).encode())
        yield address
    finally:
        host.layout.address.unlink(missing_ok=True)
        page_events.close()
        server.stopping.set()
        await companion.stop_for_good()  # Those who wait for a reply get one that says why.
        await running
