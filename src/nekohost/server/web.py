"""What every route needs: the host, the request's JSON, and replies in the API's shapes."""

import time
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from starlette.requests import ClientDisconnect

from nekohost.host import Host, HostError, Plugin
from nekohost.host.errors import status_of
from nekohost.host.run_views import iso_time
from nekohost.wire.limits import MAX_FRAME_BYTES
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json, to_json

MAX_BODY_BYTES = MAX_FRAME_BYTES // 2
ON_HANG_UP = "nekohost.on_hang_up"
"""The key in a request's scope of a function to call when its connection ends."""


async def host_of(request: Request) -> Host:
    host: Host = request.app.state.host
    return host


CurrentHost = Annotated[Host, Depends(host_of)]


async def _named_plugin(plugin_id: str, host: CurrentHost) -> Plugin:
    return host.plugins[plugin_id]


NamedPlugin = Annotated[Plugin, Depends(_named_plugin)]
"""The plugin that the path's `{plugin_id}` names."""


class Json(Response):
    """Strict JSON. A plugin's result, which is JSON already, is copied in unparsed."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content)


def error_response(error: HostError, status: int | None = None) -> Json:
    body = {"detail": error.message, **({"traceback": error.traceback} if error.traceback else {})}
    code = error.code if error.code.isascii() and error.code.isidentifier() else "INTERNAL"
    return Json(body, status or status_of(error), {"X-Error-Code": code})


async def read_object(request: Request) -> Table:
    """The body as a JSON object, whatever its Content-Type. An empty body is an empty object."""
    body, more = bytearray(), True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > MAX_BODY_BYTES:
            raise HostError("TOO_LARGE", f"A request may be at most {MAX_BODY_BYTES:,} bytes.")
    try:
        value = from_json(body.removeprefix(b"\xef\xbb\xbf") or b"{}")
    except UNENCODABLE as error:
        raise HostError("MALFORMED_BODY", f"The body is not valid JSON: {error}.") from error
    if not isinstance(value, dict):
        raise HostError("MALFORMED_BODY", "The body must be a JSON object.")
    return value


def json_body(schema: Table, *, required: bool = True) -> Table:
    """The `openapi_extra` of a route that reads its body with `read_object`."""
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": required, "content": content}}


def parameters(*in_path: str, **in_query: Table) -> Table:
    """The `openapi_extra` of a route that reads its parameters from the request itself."""
    text = {"type": "string"}
    path = [{"name": name, "in": "path", "required": True, "schema": text} for name in in_path]
    query = [{"name": name, "in": "query", "schema": schema} for name, schema in in_query.items()]
    return {"parameters": path + query}


def now() -> str:
    return iso_time(time.time())
