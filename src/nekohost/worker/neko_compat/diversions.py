"""Requests for N.E.K.O's servers are answered inside the plugin's process.

No port is opened: a real N.E.K.O may have it, and any program could ask there with this plugin's
rights. So this works for the clients that are adapted here, as each is imported.
"""

import asyncio
import io
import json
import socket
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, TypeAlias

from nekohost.wire.messages import Table
from nekohost.wire.neko_internals import SERVER_PORTS
from nekohost.worker.neko_compat.after_import import after_import

_ORIGINS = tuple(
    f"http://{host}:{port}/"
    for host in ("127.0.0.1", "localhost")
    for port in SERVER_PORTS.values()
)

AnswerRequest: TypeAlias = Callable[[str, str], tuple[int, Table]]
"""From a method and a URL to a status and a JSON body."""


def divert_servers(answer: AnswerRequest) -> None:
    adapters = {
        "aiohttp.connector": _adapt_aiohttp,
        "httpx": _adapt_httpx,
        "requests.adapters": _adapt_requests,
        "urllib.request": _adapt_urllib,
    }
    after_import({name: partial(adapt, answer=answer) for name, adapt in adapters.items()})


def divert_httpx(httpx: ModuleType, origins: str | tuple[str, ...], transport: object) -> None:
    """Has every client use `transport` for these addresses, past any proxy."""

    def diverted(usual: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, url: transport if str(url).startswith(origins) else usual(self, url)

    for client in (httpx.Client, httpx.AsyncClient):
        client._transport_for_url = diverted(client._transport_for_url)


def _adapt_httpx(httpx: ModuleType, answer: AnswerRequest) -> None:
    def respond(request: Any) -> Any:
        status, body = answer(request.method, str(request.url))
        return httpx.Response(status, json=body)

    divert_httpx(httpx, _ORIGINS, httpx.MockTransport(respond))


def _adapt_urllib(urllib: ModuleType, answer: AnswerRequest) -> None:
    usual = urllib.HTTPHandler.http_open

    def http_open(handler: object, request: Any) -> Any:
        if not request.full_url.startswith(_ORIGINS):
            return usual(handler, request)
        status, body = answer(request.get_method(), request.full_url)
        headers = urllib.email.message_from_string("Content-Type: application/json")
        content = io.BytesIO(json.dumps(body).encode())
        response = urllib.addinfourl(content, headers, request.full_url, int(status))
        response.msg = response.reason = _reason(body)
        return response

    urllib.HTTPHandler.http_open = http_open


def _adapt_requests(adapters: ModuleType, answer: AnswerRequest) -> None:
    usual = adapters.HTTPAdapter.send

    def send(adapter: Any, request: Any, *args: Any, **options: Any) -> Any:
        if not request.url.startswith(_ORIGINS):
            return usual(adapter, request, *args, **options)
        status, body = answer(request.method, request.url)
        raw = sys.modules["urllib3"].HTTPResponse(
            io.BytesIO(json.dumps(body).encode()),
            headers={"Content-Type": "application/json"},
            status=int(status),
            reason=_reason(body),
            preload_content=False,
        )
        return adapter.build_response(request, raw)

    adapters.HTTPAdapter.send = send


def _adapt_aiohttp(connectors: ModuleType, answer: AnswerRequest) -> None:
    """It builds a response only from a connection, so it gets one end of a pair of sockets."""
    usual = connectors.TCPConnector._create_connection

    async def connect(connector: Any, request: Any, *args: Any, **options: Any) -> Any:
        if not str(request.url).startswith(_ORIGINS):
            return await usual(connector, request, *args, **options)
        reply = _Reply(*answer(request.method, str(request.url)))
        loop, (ours, theirs) = asyncio.get_running_loop(), socket.socketpair()
        await loop.create_connection(lambda: reply, sock=ours)
        return (await loop.create_connection(connector._factory, sock=theirs))[1]

    connectors.TCPConnector._create_connection = connect


class _Reply(asyncio.Protocol):
    """Sends one response when the request begins, and drops whatever it is sent."""

    def __init__(self, status: int, body: Table) -> None:
        content = json.dumps(body)
        self._unsent = (
            f"HTTP/1.1 {status:d} {_reason(body)}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(content)}\r\nConnection: close\r\n\r\n{content}"
        ).encode()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._transport.write(self._unsent)
        self._unsent = b""


def _reason(body: Table) -> str:
    """For the status line, which is all that a client's exception shows."""
    return " ".join(body.get("error", "OK").split())
