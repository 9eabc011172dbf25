"""What every route needs: the host, the request's JSON, and replies in the API's shapes."""

import asyncio
import codecs
import time
from collections.abc import AsyncIterable, Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect
from starlette.types import Message

from nekohost.host import Host, Plugin
from nekohost.support.budget import Budget
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB
from nekohost.wire.large_values import LARGE_BYTES, encoded_arguments, read_in_parts
from nekohost.wire.limits import MAX_FRAME_BYTES
from nekohost.wire.messages import Table
from nekohost.wire.surrogates import well_formed_json
from nekohost.wire.values import UNENCODABLE, from_json, iso_time, to_json

T = TypeVar("T")

MAX_BODY_BYTES = MAX_FRAME_BYTES // 2
MAX_ARRIVING_BYTES = 192 * MIB
BODY_SILENCE_SECONDS = 60
ON_HANG_UP = "nekohost.on_hang_up"
"""The key in a request's scope of a function to call when its connection ends."""
UNPACED = "nekohost.unpaced"
"""Set in the scope of a route that would pile up its replies, uncounted, if a write had to wait."""


async def host_of(request: Request) -> Host:
    host: Host = request.app.state.host
    return host


CurrentHost = Annotated[Host, Depends(host_of)]


def from_state(name: str) -> Any:
    """A route's dependency on the part that `app.state` holds under `name`."""

    async def part(request: Request) -> Any:
        return getattr(request.app.state, name)

    return Depends(part)


async def _named_plugin(plugin_id: str, host: CurrentHost) -> Plugin:
    return host.plugins[plugin_id]


NamedPlugin = Annotated[Plugin, Depends(_named_plugin)]
"""The plugin that the path's `{plugin_id}` names."""


class Json(Response):
    """Strict JSON. A plugin's result, which is JSON already, is copied in unparsed."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content)


class EventStream(StreamingResponse):
    """Server-sent events, each of them made by `event`. nginx is told not to hold them back."""

    media_type = "text/event-stream"

    def __init__(self, events: AsyncIterable[bytes], status_code: int = 200) -> None:
        super().__init__(
            events, status_code, {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        )


def event(data: Table | msgspec.Struct) -> bytes:
    return b"data: %b\n\n" % to_json(data)


def error_response(error: HostError, status: int | None = None) -> Json:
    extras = {"traceback": error.traceback, "phrase": error.phrase}
    body = {"detail": error.message, **{name: value for name, value in extras.items() if value}}
    code = error.code if error.code.isascii() and error.code.isidentifier() else Code.INTERNAL
    return Json(body, status or error.http_status, {"X-Error-Code": code})


def body_budget() -> Budget:
    return Budget(MAX_ARRIVING_BYTES, "other requests' bodies")


async def read_body(request: Request, limit: int = MAX_BODY_BYTES) -> bytes | bytearray:
    """Less any byte order mark."""
    message = await request.receive()
    body: bytes | bytearray = message.get("body", b"")
    if message.get("more_body", True) or len(body) > limit:
        body = await _read_long_body(request, message, limit)
    return body[3:] if body.startswith(codecs.BOM_UTF8) else body


async def _read_long_body(request: Request, message: Message, limit: int) -> bytearray:
    budget: Budget = request.app.state.body_budget
    body = bytearray()
    try:
        while message["type"] != "http.disconnect":
            chunk = message.get("body", b"")
            if len(body) + len(chunk) > limit:
                raise HostError(Code.TOO_LARGE, f"The body may be at most {limit:,} bytes.")
            budget.resize(len(body), len(body) + len(chunk))
            body += chunk
            if not message.get("more_body"):
                return body
            async with asyncio.timeout(BODY_SILENCE_SECONDS):
                message = await request.receive()
        raise ClientDisconnect
    except TimeoutError:
        silence = f"The rest of the body did not come within {BODY_SILENCE_SECONDS} s."
        raise HostError(Code.MALFORMED_BODY, silence) from None
    finally:
        budget.resize(len(body), 0)


async def read_object(request: Request) -> Table:
    """The body as a JSON object, whatever its Content-Type. An empty body is an empty object."""
    return _object_in(await read_body(request) or b"{}", from_json)


async def read_call(request: Request, field: str = "") -> Table:
    """`read_object` for a body that is a call's arguments, or has them in `field`.

    Large ones are read and encoded on a thread, so that other calls go on meanwhile.
    """
    body = await read_body(request) or b"{}"
    if len(body) <= LARGE_BYTES:
        return _object_in(body, from_json)

    def read_large() -> Table:
        found = _object_in(well_formed_json(body).lstrip(), read_in_parts)
        args = found.get(field) if field else found
        if isinstance(args, dict):
            with suppress(HostError):  # It comes up again, as the call's outcome.
                args.update(encoded_arguments(args))
        return found

    return await asyncio.to_thread(read_large)


def _object_in(body: bytes | bytearray, decode: Callable[[bytes | bytearray], object]) -> Table:
    try:
        value = decode(body)
    except UNENCODABLE as error:
        raise HostError(Code.MALFORMED_BODY, f"The body is not valid JSON: {error}.") from error
    if not isinstance(value, dict):
        raise HostError(Code.MALFORMED_BODY, "The body must be a JSON object.")
    return value


def shaped(value: object, shape: type[T], *, strict: bool = True) -> T:
    """A part of a request, as a `msgspec.Struct`."""
    try:
        return msgspec.convert(value, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise HostError(Code.MALFORMED_BODY, f"{error}.") from error


def json_body(shape: type[msgspec.Struct] | None = None) -> Table:
    """The `openapi_extra` of a route that reads its body with `read_object`."""
    schema = msgspec.json.schema(shape)["$defs"][shape.__name__] if shape else {"type": "object"}
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": bool(schema.get("required")), "content": content}}


def parameters(*in_path: str, query: type[msgspec.Struct] | None = None) -> Table:
    """The `openapi_extra` of a route that reads its parameters from the request itself."""
    text = {"type": "string"}
    listed = [{"name": name, "in": "path", "required": True, "schema": text} for name in in_path]
    for field in msgspec.structs.fields(query) if query else ():
        listed.append(
            {"name": field.name, "in": "query", "schema": msgspec.json.schema(field.type)}
        )
    return {"parameters": listed}


def now() -> str:
    return iso_time(time.time())
