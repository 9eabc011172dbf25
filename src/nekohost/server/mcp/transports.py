"""The two ways by which a client reaches a `ToolServer`."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Self

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from nekohost.host import Host
from nekohost.host.calls.callers import Caller
from nekohost.server.mcp.pipe import Pipe
from nekohost.server.mcp.tool_calls import parse_call, refusal, reply_head
from nekohost.server.mcp.tool_server import DETOUR, Detour, ToolServer
from nekohost.server.web import MAX_BODY_BYTES, Json, read_body
from nekohost.support.budget import Budget
from nekohost.support.errors import HostError
from nekohost.wire.large_values import LARGE_BYTES
from nekohost.wire.surrogates import well_formed_json
from nekohost.wire.values import from_own_json, to_json

_COPIES_KEPT = 2
"""As it came, and as it is sent to the plugin."""


class Transports:
    """For one caller, so that no other can use its sessions."""

    def __init__(self, host: Host, caller: Caller) -> None:
        self._server = ToolServer(host, caller)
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
        """A request's body is kept until it has been answered, so it counts until then."""
        request = Request(scope, receive)
        budget: Budget = request.app.state.body_budget
        try:
            body = await read_body(request)
            budget.resize(0, size := _COPIES_KEPT * len(body))
        except HostError as error:
            await Json(refusal(error.message), error.http_status)(scope, receive, send)
            return
        except ClientDisconnect:
            return
        unread: list[Message] = []

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        scope[DETOUR] = detour = Detour()
        try:
            if size > LARGE_BYTES and (parsed := await asyncio.to_thread(parse_call, body)):
                call, detour.arguments = parsed
                body = to_json(call)
            unread.append({"type": "http.request", "body": bytes(well_formed_json(body))})
            await self._sessions.handle_request(scope, receive_again, partial(_send, send, detour))
        finally:
            del scope[DETOUR]  # An idle connection keeps its last scope.
            budget.resize(size, 0)

    async def pipe(self, scope: Scope, receive: Receive, send: Send) -> None:
        await Pipe(self._server, Request(scope, receive), send).serve()


async def _send(send: Send, detour: Detour, message: Message) -> None:
    """Pass on what the SDK sends, as JSON or as an event, with the result for its stand-in."""
    body = message.get("body", b"")
    if detour.result and message["type"] == "http.response.start":
        message["headers"] = [each for each in message["headers"] if each[0] != b"content-length"]
    elif detour.result and detour.stand_in.encode() in body:
        start, end = body.index(b"{"), body.rindex(b"}")
        head = reply_head(from_own_json(body[start : end + 1])["id"])
        await send({**message, "body": body[:start] + head, "more_body": True})
        async for piece in detour.result:
            await send({**message, "body": piece, "more_body": True})
        message["body"] = body[end:]
    await send(message)
