"""A peer on a socket that an event loop owns: the host's end of each plugin's connection."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, cast

from nekohost.wire.errors import HostError
from nekohost.wire.framing import FrameReader
from nekohost.wire.messages import R, Request
from nekohost.wire.peer import Peer


class Connection(asyncio.Protocol):
    """`on_lost` is called once, with the reason if the other end broke the protocol."""

    def __init__(
        self,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
        on_lost: Callable[[HostError | None], object],
    ) -> None:
        self.peer = Peer(self._send, on_request, on_notice)
        self._on_lost = on_lost
        self._frames = FrameReader()
        self._transport: asyncio.Transport | None = None
        self._violation: HostError | None = None
        self._writable = asyncio.Event()
        self._writable.set()

    async def request(self, request: Request[R]) -> R:
        """Wait while the other end is not reading, so that callers slow down to its pace."""
        while not self._writable.is_set():
            await self._writable.wait()
        return await self.peer.request(request)

    def abort(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            for frame in self._frames.feed(data):
                self.peer.receive(frame)
        except HostError as error:
            self._violation = error
            self.abort()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._writable.set()
        self._on_lost(self._violation)

    def _send(self, data: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(data)
