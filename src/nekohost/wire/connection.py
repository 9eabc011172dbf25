"""A peer on a socket that an event loop owns: the host's end of each plugin's connection."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

from nekohost.support.busy_polling import BusyPoller
from nekohost.support.errors import HostError
from nekohost.wire.framing import Frame, FrameReader
from nekohost.wire.limits import MAX_OPEN_REQUESTS
from nekohost.wire.messages import R, Request
from nekohost.wire.peer import SMALL_FRAME_BYTES, Peer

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
        self.peer = Peer(
            self._send,
            self._serve,
            on_notice,
            max_serving=MAX_OPEN_REQUESTS,
            unsent_bytes=self._unsent_bytes,
        )
        self._on_request = on_request
        self._on_lost = on_lost
        self._frames = FrameReader()
        self._poller = BusyPoller()
        self._backlog: deque[Frame] = deque()
        self._outbox: list[bytes] = []
        self._reading = True
        self._behind = False
        self._transport: asyncio.Transport | None = None
        self._violation: HostError | None = None
        self._drained: asyncio.Event | None = None
        """Exists only while the other end is not reading."""

    def request(self, request: Request[R]) -> Awaitable[R]:
        if self._drained:
            return self._later(self.peer.request, request)
        return self.peer.request(request)

    def set_reading(self, reading: bool) -> None:
        """While False, the other end's messages wait in the socket, which slows it down."""
        self._reading = reading
        if self._transport and not self._transport.is_closing():
            if reading and not self._behind:
                self._transport.resume_reading()
            else:
                self._transport.pause_reading()

    def abort(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._violation:  # On Windows, a read that has finished arrives even after `abort`.
            return
        self._poller.read()
        try:
            frames = self._frames.feed(data)
            if self._behind or len(frames) > FRAMES_PER_TURN:
                self._defer(frames)
            else:
                for frame in frames:
                    self.peer.receive(frame)
        except HostError as error:
            self._reject(error)

    def pause_writing(self) -> None:
        self._drained = asyncio.Event()

    def resume_writing(self) -> None:
        if drained := self._drained:
            self._drained = None
            drained.set()

    def connection_lost(self, exc: Exception | None) -> None:
        transport, self._transport = self._transport, None
        if exc and transport:
            self._salvage(transport)
        self._receive(len(self._backlog))
        self.resume_writing()
        self._on_lost(self._violation)

    def _salvage(self, transport: asyncio.Transport) -> None:
        """A write to a dead process closes the transport, with its last messages still unread."""
        with suppress(OSError, HostError), transport.get_extra_info("socket").dup() as remains:
            remains.setblocking(False)
            while data := remains.recv(65536):
                self._backlog.extend(self._frames.feed(data))

    def _defer(self, frames: list[Frame]) -> None:
        self._backlog.extend(frames)
        if not self._behind:
            self._behind = True
            self.set_reading(self._reading)
            self._take_turn()

    def _take_turn(self) -> None:
        try:
            self._receive(FRAMES_PER_TURN)
        finally:
            if self._backlog:
                asyncio.get_running_loop().call_soon(self._take_turn)
            else:
                self._behind = False
                self.set_reading(self._reading)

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

    def _serve(self, request: Request[Any]) -> Awaitable[object]:
        serve = self._on_request
        return self._later(serve, request) if self._drained else serve(request)

    async def _later(self, action: Callable[[Any], Awaitable[R]], request: object) -> R:
        """Neither ask nor answer while the other end is not reading, so that callers slow down."""
        while self._drained:
            await self._drained.wait()
        return await action(request)

    def _unsent_bytes(self) -> int:
        return self._transport.get_write_buffer_size() if self._transport else 0

    def _send(self, data: bytes) -> None:
        """A lone frame leaves at once. Among many calls, a turn's frames share one write."""
        is_first = not self._outbox
        self._outbox.append(data)
        # A large one does not wait, so that the transport's backpressure sees it.
        if len(data) >= SMALL_FRAME_BYTES or (is_first and self.peer.open_requests <= 2):
            self._flush()
        elif is_first:
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        frames, self._outbox = self._outbox, []
        if self._transport and not self._transport.is_closing():
            self._transport.write(b"".join(frames))
            self._poller.wrote()
