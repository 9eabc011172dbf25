"""Requests to nekohost. httpx would take longer than the whole call that it carries."""

import asyncio
import json
import re
import ssl
import time
from contextlib import suppress
from typing import Any, cast
from urllib.parse import urlsplit

CONNECT_SECONDS = 5
IDLE_SECONDS = 4
"""A server or a proxy may close an idle connection just as it is used, which this stays clear of."""

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_ERROR_CODE = re.compile(rb"\r\nx-error-code: *(\w+)", re.IGNORECASE)
_LAST_CHUNK = b"\r\n0\r\n\r\n"


class RequestError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Connection(asyncio.Protocol):
    """One request at a time. Its reply is the head and the body, or None if it was cut off."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.used_at = 0.0
        self._received = bytearray()
        self._reply: asyncio.Future[tuple[bytearray, bytearray] | None] = self.loop.create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, request: bytes) -> "asyncio.Future[tuple[bytearray, bytearray] | None]":
        self._reply = self.loop.create_future()
        self.transport.write(request)
        return self._reply

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        if (end := received.find(b"\r\n\r\n")) < 0:
            return
        if length := _LENGTH.search(received, 0, end):
            if len(received) >= end + 4 + int(length[1]):
                self._finish((received[:end], received[end + 4 :]))
        elif received.endswith(_LAST_CHUNK):
            # nekohost's JSON has no line breaks, so every other line is a chunk.
            chunks = received[end + 4 :].split(b"\r\n")[1::2]
            self._finish((received[:end], bytearray().join(chunks)))

    def connection_lost(self, error: Exception | None) -> None:
        self._finish(None)

    def _finish(self, reply: tuple[bytearray, bytearray] | None) -> None:
        self._received, self.used_at = bytearray(), time.monotonic()
        if not self._reply.done():
            self._reply.set_result(reply)


class Client:
    """Usable from any thread and loop. A request is never sent twice, and a cancel hangs up."""

    def __init__(self, url: str, token: str) -> None:
        """Raises `ValueError`."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"{url!r} is not an address such as http://127.0.0.1:48930")
        self.url = url
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._address = parts.hostname, parts.port or (443 if self._tls else 80)
        self._head = f"Host: {parts.netloc}\r\nAuthorization: Bearer {token}\r\n"
        self._idle: dict[asyncio.AbstractEventLoop, list[_Connection]] = {}
        self._busy: set[_Connection] = set()

    async def post(self, route: str, body: object) -> Any:
        """Raises `RequestError`, whose code is nekohost's own, UNREACHABLE or CONNECTION_LOST."""
        content = json.dumps(body)  # ASCII, so its length is that in bytes.
        head = f"POST /api/bridge/{route} HTTP/1.1\r\n{self._head}Content-Length: {len(content)}"
        connection = self._reuse() or await self._connect()
        self._busy.add(connection)
        try:
            reply = await connection.send(f"{head}\r\n\r\n{content}".encode())
        except asyncio.CancelledError:
            connection.transport.abort()
            raise
        finally:
            self._busy.discard(connection)
        if reply is None:
            message = f"The connection to nekohost at {self.url} was lost."
            raise RequestError("CONNECTION_LOST", message)
        self._idle.setdefault(connection.loop, []).append(connection)
        return self._parse(*reply)

    def hang_up(self) -> None:
        """Fail every request that is under way."""
        for connection in self._busy.copy():
            with suppress(RuntimeError):  # Its loop has ended.
                connection.loop.call_soon_threadsafe(connection.transport.abort)

    def _parse(self, head: bytearray, body: bytearray) -> Any:
        status = head[9:12].decode("latin-1")
        try:
            if status == "200":
                return json.loads(body.decode())
            if code := _ERROR_CODE.search(head):
                raise RequestError(code[1].decode(), json.loads(body)["detail"])
        except ValueError:
            status += ", not JSON"
        # A proxy says so too, when nekohost ends in the middle of a call.
        message = f"What answers at {self.url} is not nekohost ({status})."
        raise RequestError("CONNECTION_LOST", message)

    def _reuse(self) -> _Connection | None:
        idle = self._idle.get(asyncio.get_running_loop())
        while idle:
            connection = idle.pop()
            is_fresh = time.monotonic() - connection.used_at < IDLE_SECONDS
            if is_fresh and not connection.transport.is_closing():
                return connection
            connection.transport.close()
        return None

    async def _connect(self) -> _Connection:
        for loop in [each for each in self._idle.copy() if each.is_closed()]:
            self._idle.pop(loop, None)
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                made = await loop.create_connection(_Connection, *self._address, ssl=self._tls)
        except OSError as error:
            cause = f" ({error})" if isinstance(error, ssl.SSLError) else ""
            message = f"nekohost does not answer at {self.url}{cause}."
            raise RequestError("UNREACHABLE", message) from error
        if not made[0].is_closing():
            return made[1]
        raise RequestError("UNREACHABLE", f"nekohost does not answer at {self.url}.")
