"""The HTTP connections to one provider.

They follow no redirect, which would take the key to another server.
"""

import asyncio
import io
import re
import urllib.request
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple, Self

import aiohttp
import httpx2

from nekohost.models.addresses import Address
from nekohost.support.sizes import KIB, MIB

MAX_BODY_BYTES = 256 * MIB
MAX_HEADER_BYTES = 100 * KIB
KEEP_ALIVE_SECONDS = 60
DRAIN_SECONDS = 0.1
_AIOHTTP_FAILURES = aiohttp.ClientError, aiohttp.http.HttpProcessingError
_UNCOMPRESSED = {"Accept-Encoding": "identity"}  # For the watcher.
_DONE_MARKER = re.compile(rb"\ndata: ?\[DONE\]")
_TAIL_BYTES = 64

_watcher: ContextVar["BodyWatcher"] = ContextVar("watcher")


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: AsyncIterator[bytes]

    async def drain(self) -> None:
        """For a reply that is whole. Its connection is used again only if it is read to the end."""
        with suppress(TimeoutError, httpx2.RequestError):
            async with asyncio.timeout(DRAIN_SECONDS):
                async for _ in self.body:
                    pass


class Connections:
    """Make it in a thread: it reads the system's certificates."""

    def __init__(self, address: Address) -> None:
        self._query, trust_env = address.query, not address.is_local
        self._has_proxy = trust_env and bool(urllib.request.getproxies().keys() - {"no"})
        self._tls = httpx2.create_ssl_context(trust_env=trust_env)
        self._session: aiohttp.ClientSession | None = None
        self.client = httpx2.AsyncClient(
            timeout=None,
            verify=self._tls,
            trust_env=trust_env,
            limits=httpx2.Limits(max_keepalive_connections=16, keepalive_expiry=KEEP_ALIVE_SECONDS),
            event_hooks={"request": [self._prepare], "response": [_watch]},
        )
        """The kind that the providers' SDKs take."""

    def post(
        self, url: str, headers: dict[str, str], body: bytes
    ) -> AbstractAsyncContextManager[Answer]:
        """Raises `httpx2.TransportError`.

        aiohttp takes half the time, but cannot speak to a SOCKS proxy. So proxies are httpx2's.
        """
        return (self._post_by_proxy if self._has_proxy else self._post_directly)(url, headers, body)

    async def aclose(self) -> None:
        await self.client.aclose()
        if self._session:
            await self._session.close()

    @asynccontextmanager
    async def _post_by_proxy(
        self, url: str, headers: dict[str, str], body: bytes
    ) -> AsyncIterator[Answer]:
        async with self.client.stream("POST", url, headers=headers, content=body) as response:
            yield Answer(response.status_code, response.headers, response.aiter_bytes())

    @asynccontextmanager
    async def _post_directly(
        self, url: str, headers: dict[str, str], body: bytes
    ) -> AsyncIterator[Answer]:
        session = self._session = self._session or self._open_session()
        data = io.BytesIO(body) if len(body) > MIB else body  # Sent in pieces.
        try:
            async with session.post(
                url, params=self._query, headers=headers, data=data, allow_redirects=False
            ) as response:
                pieces = _watcher.get().watch(response.status, _body_of(response.content))
                yield Answer(response.status, response.headers, pieces)
        except (aiohttp.ClientConnectorError, aiohttp.InvalidURL) as error:
            raise httpx2.ConnectError(_reason_of(error)) from None
        except _AIOHTTP_FAILURES as error:
            raise httpx2.ReadError(_reason_of(error)) from None

    def _open_session(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            ssl=self._tls, limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers=_UNCOMPRESSED,
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=MAX_HEADER_BYTES,
        )

    async def _prepare(self, request: httpx2.Request) -> None:
        request.headers.update(_UNCOMPRESSED)
        if self._query:
            request.url = request.url.copy_merge_params(self._query)


class BodyWatcher:
    """Sees what the SDKs keep to themselves: a closing `[DONE]`, or a redirect's status."""

    has_done_marker = False
    failed_status: int | None = None

    def __enter__(self) -> Self:
        self._token = _watcher.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watcher.reset(self._token)

    def watch(self, status: int, body: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        self.failed_status = None if httpx2.codes.is_success(status) else status
        return self._pieces_of(body)

    async def _pieces_of(self, body: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        size, recent = 0, b""
        async for piece in body:
            size, recent = size + len(piece), recent[-_TAIL_BYTES:] + piece
            if size > MAX_BODY_BYTES:
                raise httpx2.ReadError(f"The reply is over {MAX_BODY_BYTES:,} bytes.")
            if _DONE_MARKER.search(recent):
                self.has_done_marker = True
            yield piece


async def _body_of(content: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    """aiohttp tells of a broken connection ahead of what has arrived, which may be a whole reply."""
    try:
        async for piece in content.iter_any():
            yield piece
    except (*_AIOHTTP_FAILURES, RuntimeError) as error:  # The last is for a malformed chunk.
        yield b"".join(content._buffer)
        raise httpx2.ReadError(_reason_of(error)) from None


def _reason_of(error: Exception) -> str:
    """Not aiohttp's own wording, which has a made-up status 400 in it."""
    cause = error.__cause__ or error
    # It may quote the address, and some services take the key in its query.
    return re.sub(r"\?\S+", "", str(getattr(cause, "message", cause)))


async def _watch(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _WatchedBody(response.status_code, response.stream)


class _WatchedBody(httpx2.AsyncByteStream):
    def __init__(self, status: int, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream
        self._pieces = _watcher.get().watch(status, stream)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._pieces

    async def aclose(self) -> None:
        await self._stream.aclose()
