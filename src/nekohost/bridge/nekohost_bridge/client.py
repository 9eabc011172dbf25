"""Requests to nekohost. httpx would take several times as long as the whole call that it carries."""

import asyncio
import json
import ssl
import time
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

CONNECT_SECONDS = 5
IDLE_SECONDS = 4
"""A server or a proxy may close an idle connection just as it is used, which this stays clear of."""


class RequestError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    loop: asyncio.AbstractEventLoop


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
        self._head = (
            f"Host: {parts.netloc}\r\nAuthorization: Bearer {token}\r\n"
            "Content-Type: application/json\r\n"
        )
        self._idle: dict[asyncio.AbstractEventLoop, list[tuple[_Connection, float]]] = {}
        self._busy: set[_Connection] = set()

    async def post(self, route: str, body: object) -> Any:
        """Raises `RequestError`, whose code is nekohost's own, UNREACHABLE or CONNECTION_LOST."""
        content = json.dumps(body).encode()
        head = f"POST /api/bridge/{route} HTTP/1.1\r\n{self._head}Content-Length: {len(content)}"
        connection = self._reuse() or await self._connect()
        self._busy.add(connection)
        try:
            connection.writer.write(f"{head}\r\n\r\n".encode() + content)
            reply_head, reply = await _read_reply(connection.reader)
        except BaseException as error:
            connection.writer.transport.abort()
            if isinstance(error, OSError | EOFError | ValueError | asyncio.LimitOverrunError):
                message = f"The connection to nekohost at {self.url} was lost."
                raise RequestError("CONNECTION_LOST", message) from error
            raise
        finally:
            self._busy.discard(connection)
        self._idle.setdefault(connection.loop, []).append((connection, time.monotonic()))
        status = reply_head[9:12].decode("latin-1")
        with suppress(ValueError):
            if status == "200":
                return json.loads(reply.decode())
            if code := _header(reply_head, b"x-error-code"):
                raise RequestError(code.decode().upper(), json.loads(reply)["detail"])
        raise RequestError("UNREACHABLE", f"What answers at {self.url} is not nekohost ({status}).")

    def hang_up(self) -> None:
        """Fail every request that is under way."""
        for connection in self._busy.copy():
            with suppress(RuntimeError):  # Its loop has ended.
                connection.loop.call_soon_threadsafe(connection.writer.transport.abort)

    def _reuse(self) -> _Connection | None:
        idle = self._idle.get(asyncio.get_running_loop())
        while idle:
            connection, since = idle.pop()
            is_open = not (connection.reader.at_eof() or connection.writer.is_closing())
            if is_open and time.monotonic() - since < IDLE_SECONDS:
                return connection
            connection.writer.close()
        return None

    async def _connect(self) -> _Connection:
        for loop in [each for each in self._idle.copy() if each.is_closed()]:
            self._idle.pop(loop, None)
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                reader, writer = await asyncio.open_connection(*self._address, ssl=self._tls)
        except OSError as error:
            cause = f" ({error})" if isinstance(error, ssl.SSLError) else ""
            message = f"nekohost does not answer at {self.url}{cause}."
            raise RequestError("UNREACHABLE", message) from error
        return _Connection(reader, writer, asyncio.get_running_loop())


async def _read_reply(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    """The head, in lower case, and the body."""
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    if not _header(head, b"transfer-encoding"):
        return head, await reader.readexactly(int(_header(head, b"content-length") or 0))
    chunks = []
    while size := int(await reader.readline(), 16):
        chunks.append(await reader.readexactly(size))
        await reader.readline()
    await reader.readline()
    return head, b"".join(chunks)


def _header(head: bytes, name: bytes) -> bytes:
    return head.partition(b"\r\n%b:" % name)[2].partition(b"\r")[0].strip()
