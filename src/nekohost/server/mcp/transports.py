"""The two ways by which a client reaches the `ToolServer`."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, Self

from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import INVALID_REQUEST
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from nekohost.host import Host
from nekohost.server.mcp.tool_server import ToolServer
from nekohost.server.web import MAX_BODY_BYTES, Json, read_body
from nekohost.support.budget import Budget
from nekohost.support.errors import HostError
from nekohost.wire.messages import Table
from nekohost.wire.surrogates import well_formed_json
from nekohost.wire.values import to_json

_COPIES_KEPT = 2
"""As bytes, and decoded."""


class Transports:
    def __init__(self, host: Host) -> None:
        self._server = ToolServer(host)
        # Host, Origin and the token have been checked before a request gets here.
        self._sessions = StreamableHTTPSessionManager(
            self._server, max_request_body_size=MAX_BODY_BYTES
        )

    async def run(self, on_ready: Callable[[Self], object]) -> None:
        """Serve until cancelled."""
        async with self._sessions.run():
            on_ready(self)
            await self._server.announce_changes()

    async def http(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The SDK keeps a request's body until it has answered, so the body counts until then."""
        request = Request(scope, receive)
        budget: Budget = request.app.state.body_budget
        try:
            body = bytes(well_formed_json(await read_body(request)))
            budget.resize(0, size := _COPIES_KEPT * len(body))
        except HostError as error:
            await Json(_refusal(error.message), error.http_status)(scope, receive, send)
            return
        except ClientDisconnect:
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        try:
            await self._sessions.handle_request(scope, receive_again, send)
        finally:
            budget.resize(size, 0)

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
                    yield well_formed_json(line + ending).decode("utf-8-sig", "replace")
                    line.clear()
                line += beginning
                if len(line) > MAX_BODY_BYTES:
                    refusal = _refusal(f"A message may be at most {MAX_BODY_BYTES:,} bytes.")
                    await self.write(f"{to_json(refusal).decode()}\n")
                    return

    async def write(self, text: str) -> None:
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": True})

    async def flush(self) -> None:
        """`write` keeps nothing back."""


def _refusal(message: str) -> Table:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}}
