"""One stdio session, carried by the two bodies of one HTTP exchange."""

import asyncio
import codecs
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from mcp.server.stdio import stdio_server
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp.types import PROTOCOL_VERSION_META_KEY
from msgspec import Raw, Struct
from starlette.requests import ClientDisconnect, Request
from starlette.types import Send

from nekohost.server.mcp.tool_calls import (
    ToolCall,
    parse_call,
    refusal,
    reply_head,
    result_of,
    result_pieces,
)
from nekohost.server.mcp.tool_server import ToolServer
from nekohost.server.web import MAX_BODY_BYTES
from nekohost.support.errors import Code
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.tools.answers import failure
from nekohost.wire.large_values import LARGE_BYTES
from nekohost.wire.messages import Table
from nekohost.wire.surrogates import well_formed_json
from nekohost.wire.values import UNENCODABLE, to_json


class _Subject(Struct):
    request_id: int | str | None = msgspec.field(default=None, name="requestId")


class _OtherMessage(Struct):
    method: str = ""
    params: _Subject | None = None


class Pipe:
    """It answers the calls of tools itself. To the SDK it is a text file of all other messages."""

    def __init__(self, server: ToolServer, request: Request, send: Send) -> None:
        self._server = server
        self._request = request
        self._send = send
        self._writing = asyncio.Lock()
        self._has_shaken_hands = False
        self._tasks = Tasks()
        self._unanswered: dict[int | str | None, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        headers = [(b"content-type", b"application/x-ndjson")]
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        server = self._server
        file: Any = self
        try:
            async with stdio_server(file, file) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            await cancel_all(self._tasks)
        await self._send({"type": "http.response.body"})

    async def __aiter__(self) -> AsyncIterator[str]:
        line = bytearray()
        with suppress(ClientDisconnect):
            async for chunk in self._request.stream():
                *endings, beginning = chunk.split(b"\n")
                for ending in endings:
                    line += ending
                    if other := await self._take(line):
                        yield other
                    line = bytearray()
                line += beginning
                if len(line) > MAX_BODY_BYTES:
                    limit = f"A message may be at most {MAX_BODY_BYTES:,} bytes."
                    await self._write_line(to_json(refusal(limit)))
                    return

    async def write(self, text: str) -> None:
        async with self._writing:
            await self._write(text.encode())

    async def flush(self) -> None:
        """`write` keeps nothing back."""

    async def _take(self, line: bytearray) -> str | None:
        """Begin to answer a call, or return the message for the SDK."""
        if line.startswith(codecs.BOM_UTF8):
            del line[: len(codecs.BOM_UTF8)]
        is_large = len(line) > LARGE_BYTES
        parsed = await asyncio.to_thread(parse_call, line) if is_large else parse_call(line)
        if parsed and (more := self._fields_of_result(parsed[0].params.meta)) is not None:
            self._unanswered[parsed[0].id] = self._tasks.spawn(self._answer(*parsed, more))
            return None
        message = well_formed_json(line)
        with suppress(*UNENCODABLE):  # The SDK tells the client what is wrong.
            other = msgspec.json.decode(message, type=_OtherMessage)
            self._has_shaken_hands |= other.method == "initialize"
            subject = other.params.request_id if other.params else None
            if other.method == "notifications/cancelled" and subject in self._unanswered:
                self._unanswered.pop(subject).cancel()
        return message.decode(errors="replace")

    def _fields_of_result(self, meta: Table) -> Table | None:
        """None if the call does not fit this session's era, which the SDK then explains."""
        if self._has_shaken_hands:
            return None if PROTOCOL_VERSION_META_KEY in meta else {}
        route = classify_inbound_request({"method": "tools/call", "params": {"_meta": meta}})
        return self._server.modern_fields if isinstance(route, InboundModernRoute) else None

    async def _answer(self, call: ToolCall, arguments: Table | Raw, more: Table) -> None:
        token = call.params.meta.get("progressToken")
        report = partial(self._report, token) if isinstance(token, int | str) else None
        head, pieces = reply_head(call.id), None
        try:
            answer, is_structured = await self._server.answer(call.params.name, arguments, report)
            if answer.size > LARGE_BYTES:
                pieces = await result_pieces(answer, is_structured, more)
            else:
                head += result_of(answer, is_structured, more)
        except UNENCODABLE as error:
            unsent = failure(Code.INTERNAL, f"The result cannot be sent: {error}.")
            head += result_of(unsent, False, more)
        finally:  # A cancellation must not cut the reply off half way.
            self._unanswered.pop(call.id, None)
        if pieces is None:
            await self._write_line(head + b"}")
            return
        async with self._writing:
            await self._write(head)
            async for piece in pieces:
                await self._write(piece)
            await self._write(b"}\n")

    async def _report(
        self, token: int | str, progress: float, total: float | None, message: str | None
    ) -> None:
        params = {"progressToken": token, "progress": progress, "total": total, "message": message}
        given = {name: value for name, value in params.items() if value is not None}
        notice = {"jsonrpc": "2.0", "method": "notifications/progress", "params": given}
        await self._write_line(to_json(notice))

    async def _write_line(self, message: bytes) -> None:
        async with self._writing:
            await self._write(message + b"\n")

    async def _write(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": True})
