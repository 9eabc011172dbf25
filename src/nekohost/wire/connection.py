"""A peer on a socket that an event loop owns: the host's end of each plugin's connection."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, cast

from nekohost.wire.errors import HostError
from nekohost.wire.framing import Frame, FrameReader
from nekohost.wire.limits import MAX_OPEN_REQUESTS
from nekohost.wire.messages import R, Request
from nekohost.wire.peer import Peer

FRAMES_PER_TURN = 64
"""Then the other connections get the loop, so a flood from one plugin starves none."""


class Connection(asyncio.Protocol):
    """`on_lost` is called once, with the reason if the other end broke the protocol."""

    def __init__(
        self,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
        on_lost: Callable[[HostError | None], object],
    ) -> None:
        self.peer = Peer(self._send, self._serve, on_notice, max_serving=MAX_OPEN_REQUESTS)
        self._on_request = on_request
        self._on_lost = on_lost
        self._frames = FrameReader()
        self._backlog: deque[Frame] = deque()
        self._paused = False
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
            self._backlog.extend(self._frames.feed(data))
        except HostError as error:
            self._reject(error)
        if not self._paused:
            self._take_turn()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._receive(len(self._backlog))
        self._writable.set()
        self._on_lost(self._violation)

    def _take_turn(self) -> None:
        try:
            self._receive(FRAMES_PER_TURN)
        finally:
            if self._backlog:
                asyncio.get_running_loop().call_soon(self._take_turn)
            if self._paused != bool(self._backlog):
                self._paused = not self._paused
                if (transport := self._transport) and not transport.is_closing():
                    (transport.pause_reading if self._paused else transport.resume_reading)()

    def _receive(self, count: int) -> None:
        try:
            for _ in range(min(count, len(self._backlog))):
                self.peer.receive(self._backlog.popleft())
        except HostError as error:
            self._reject(error)

    def _reject(self, violation: HostError) -> None:
        self._violation = violation
        self._backlog.clear()
        self.abort()

    async def _serve(self, request: Request[Any]) -> object:
        while not self._writable.is_set():  # Build no replies for an end that is not reading.
            await self._writable.wait()
        return await self._on_request(request)

    def _send(self, data: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(data)
