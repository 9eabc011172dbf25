"""The HTTP client under every provider's SDK."""

import re
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Self

import httpx2

from nekohost.models.addresses import Address
from nekohost.support.sizes import MIB

MAX_BODY_BYTES = 256 * MIB
KEEP_ALIVE_SECONDS = 60
_DONE_MARKER = re.compile(rb"\ndata: ?\[DONE\]")
_TAIL_BYTES = 64

_watcher: ContextVar["BodyWatcher"] = ContextVar("watcher")


def http_client(address: Address) -> httpx2.AsyncClient:
    """It follows no redirect, which would take the key to another server."""

    async def prepare(request: httpx2.Request) -> None:
        request.headers["Accept-Encoding"] = "identity"  # For the watcher.
        if address.query:
            request.url = request.url.copy_merge_params(address.query)

    async def watch(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        watcher = _watcher.get()
        watcher.failed_status = None if response.is_success else response.status_code
        response.stream = _WatchedBody(response.stream, watcher)

    return httpx2.AsyncClient(
        timeout=None,
        trust_env=not address.is_local,
        limits=httpx2.Limits(max_keepalive_connections=16, keepalive_expiry=KEEP_ALIVE_SECONDS),
        event_hooks={"request": [prepare], "response": [watch]},
    )


class BodyWatcher:
    """Sees what the SDKs keep to themselves: a closing `[DONE]`, or a redirect's status."""

    has_done_marker = False
    failed_status: int | None = None

    def __enter__(self) -> Self:
        self._token = _watcher.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watcher.reset(self._token)


class _WatchedBody(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, watcher: BodyWatcher) -> None:
        self._stream = stream
        self._watcher = watcher

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size, recent = 0, b""
        async for chunk in self._stream:
            size, recent = size + len(chunk), recent[-_TAIL_BYTES:] + chunk
            if size > MAX_BODY_BYTES:
                raise httpx2.ReadError(f"The reply is over {MAX_BODY_BYTES:,} bytes.")
            if _DONE_MARKER.search(recent):
                self._watcher.has_done_marker = True
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
