"""The two ways by which a client reaches the `ToolServer`."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, Self

from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from nekohost.host import Host
from nekohost.server.mcp.tool_server import ToolServer
from nekohost.server.web import MAX_BODY_BYTES

_TOO_LARGE = (
    '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,'
    f'"message":"A message may be at most {MAX_BODY_BYTES:,} bytes."}}}}\n'
)


class Transports:
    def __init__(self, host: Host) -> None:
        self._server = ToolServer(host)
        # Host, Origin and the token have been checked before a request gets here.
        self._sessions = StreamableHTTPSessionManager(
            self._server, max_request_body_size=MAX_BODY_BYTES
        )
        self.http = self._sessions.handle_request

    async def run(self, on_ready: Callable[[Self], object]) -> None:
        """Serve until cancelled."""
        async with self._sessions.run():
            on_ready(self)
            await self._server.announce_changes()

    async def pipe(self, scope: Scope, receive: Receive, send: Send) -> None:
        """One stdio session, carried by the two bodies of one HTTP exchange."""
        headers = [(b"content-type", b"application/x-ndjson")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        file: Any = _Bodies(Request(scope, receive), send)
        async with stdio_server(file, file) as (incoming, outgoing):
            await self._server.run(incoming, outgoing, self._server.create_initialization_options())
        await send({"type": "http.response.body"})


class _Bodies:
    """As much of a text file as `stdio_server` uses."""

    def __init__(self, request: Request, send: Send) -> None:
        self._request = request
        self._send = send

    async def __aiter__(self) -> AsyncIterator[str]:
        line = bytearray()
        with suppress(ClientDisconnect):
            async for chunk in self._request.stream():
                *endings, beginning = chunk.split(b"\n")
                for ending in endings:
                    yield (line + ending).decode("utf-8-sig", "replace")
                    line.clear()
                line += beginning
                if len(line) > MAX_BODY_BYTES:
                    await self.write(_TOO_LARGE)
                    return

    async def write(self, text: str) -> None:
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": True})

    async def flush(self) -> None:
        """`write` keeps nothing back."""
