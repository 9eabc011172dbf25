"""Uvicorn's HTTP protocol, with two changes that a quick call needs."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nekohost.server.web import ON_HANG_UP
from nekohost.support.sizes import KIB


class Protocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _HeadWithBody(transport))

    def connection_lost(self, exc: Exception | None) -> None:
        """Tell a route that its caller has gone. ASGI's own way costs a task for each request."""
        super().connection_lost(exc)
        scope: Any = self.cycle.scope if self.cycle else {}
        if on_hang_up := scope.get(ON_HANG_UP):
            on_hang_up()


class _HeadWithBody:
    """Sends a reply's head and its small body in one packet, so the client wakes once."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if len(data) > 64 * KIB:
            self._flush()
        elif not self._head and data.startswith(b"HTTP/1.1 200"):
            self._head = data
            asyncio.get_running_loop().call_soon(self._flush)  # A stream's body may be long coming.
            return
        head, self._head = self._head, b""
        self._transport.write(head + data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self) -> None:
        head, self._head = self._head, b""
        if head and not self._transport.is_closing():
            self._transport.write(head)
