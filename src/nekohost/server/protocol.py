"""Uvicorn's HTTP protocol, made quicker for a call, and with a bound on unread replies."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nekohost.server.unread_replies import Backlog, UnreadReplies
from nekohost.server.web import ON_HANG_UP, UNPACED
from nekohost.support.busy_polling import BusyPoller
from nekohost.support.sizes import KIB


class Protocol(HttpToolsProtocol):
    def __init__(self, unread: UnreadReplies, **options: Any) -> None:
        super().__init__(**options)
        self._unread = unread
        self._poller = BusyPoller()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._backlog = Backlog(transport, self._unread)
        self.transport = cast(asyncio.Transport, _HeadWithBody(transport, self._backlog))

    def data_received(self, data: bytes) -> None:
        self._poller.read()
        super().data_received(data)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._poller.wrote()

    def send_400_response(self, msg: str) -> None:
        """`Guard` never sees this reply, so a page could run its code in it with no policy."""
        head = "HTTP/1.1 400 Bad Request\r\ncontent-security-policy: sandbox\r\nconnection: close"
        self.transport.write(f"{head}\r\ncontent-type: text/plain\r\n\r\n{msg}".encode())
        self.transport.close()

    def pause_writing(self) -> None:
        self._backlog.pause()
        if not (self.cycle and self.cycle.scope.get(UNPACED)):
            super().pause_writing()

    def resume_writing(self) -> None:
        self._backlog.resume()
        if not self._backlog.is_paused:
            super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        """Tell a route that its caller has gone. ASGI's own way costs a task for each request."""
        super().connection_lost(exc)
        self._backlog.discard()
        scope: Any = self.cycle.scope if self.cycle else {}
        if on_hang_up := scope.pop(ON_HANG_UP, None):
            on_hang_up()


class _HeadWithBody:
    """Sends a reply's head and its small body in one packet, so the client wakes once."""

    def __init__(self, transport: asyncio.Transport, backlog: Backlog) -> None:
        self._transport = transport
        self._backlog = backlog
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if len(data) > 64 * KIB or self._backlog.is_paused:
            self._flush()
            self._backlog.write(data)
        elif not self._head and data.startswith(b"HTTP/1.1 200"):
            self._head = data
            asyncio.get_running_loop().call_soon(self._flush)  # A stream's body may be long coming.
        else:
            head, self._head = self._head, b""
            self._transport.write(head + data)

    def close(self) -> None:
        self._flush()
        self._backlog.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self) -> None:
        head, self._head = self._head, b""
        if head and not self._transport.is_closing():
            self._transport.write(head)
