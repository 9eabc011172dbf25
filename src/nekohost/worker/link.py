"""The worker's end of its socket, usable from any thread and any loop.

Whoever sends writes to the socket directly, so a message leaves even if the plugin blocks right
afterwards. The plugin's loop does the reading, which is the fast way. But a request made off that
loop must be answered even while the loop is blocked, so for its duration a thread reads too.
"""

import asyncio
import os
import select
import socket
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import KIB
from nekohost.wire.framing import FAILURE, NOTICE, REPLY, Frame, FrameReader, frame
from nekohost.wire.limits import MAX_OPEN_REQUESTS
from nekohost.wire.messages import CallPlugin, FollowBus, Notice, R, Request
from nekohost.wire.peer import Peer
from nekohost.worker.exiting import exit_if_copy, exit_with_descendants
from plugin.sdk.plugin.link import SendFailure

OFFER_SECONDS = 1.0
"""How long an offer waits for a host that is not reading."""
_SLOTS = MAX_OPEN_REQUESTS // 20
"""How many requests may be open before the next waits."""


class Link:
    def __init__(
        self,
        host: socket.socket,
        loop: asyncio.AbstractEventLoop,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
    ) -> None:
        self.loop = loop
        self._socket = host
        self._peer = Peer(self._write, on_request, on_notice)
        self.notify = self._peer.notify
        self.is_debugged = False
        """Then the plugin may be paused at any line, so no request times out."""
        self._forked = False
        self._slots = defaultdict[int, asyncio.Semaphore](lambda: asyncio.Semaphore(_SLOTS))
        self._writing = threading.RLock()
        self._unsent: deque[bytes] = deque()
        self._mid_frame = False

        self._reading = threading.Lock()
        self._frames = FrameReader()
        self._for_the_loop: deque[Frame] = deque()

        self._waiters = 0
        self._waiters_changed = threading.Condition()
        self._reader: threading.Thread | None = None

        host.setblocking(False)
        if sys.platform == "win32":
            self._count_waiters(+1)  # The proactor loop cannot watch a socket.
        else:
            loop.add_reader(host.fileno(), self._read_on_loop)
            os.register_at_fork(after_in_child=lambda: setattr(self, "_forked", True))

    def offer(self, notice: Notice, max_bytes: int) -> SendFailure | None:
        data = frame(NOTICE, 0, notice)
        if len(data) > max_bytes:
            return "payload_too_large"
        return self._write(data, OFFER_SECONDS)

    async def request(self, request: Request[R], timeout: float | None = None) -> R:
        if timeout is not None and not self.is_debugged:
            async with asyncio.timeout(timeout):
                return await self.request(request)
        if asyncio.get_running_loop() is not self.loop:
            with self._reading_off_the_loop():
                return await self._peer.request(request)
        if self._peer.open_requests < _SLOTS or isinstance(request, FollowBus):
            return await self._peer.request(request)
        # A plugin that asks for too much at once is slowed here, before the host would refuse.
        # Each depth has its own slots, since a call that holds one may wait for a nested call.
        async with self._slots[request.depth if isinstance(request, CallPlugin) else 0]:
            return await self._peer.request(request)

    def request_blocking(self, request: Request[R], timeout: float | None) -> R:
        with self._reading_off_the_loop():
            return self._peer.request_blocking(request, None if self.is_debugged else timeout)

    def _write(self, data: bytes, timeout: float | None = None) -> SendFailure | None:
        """Send all of `data`, or none of it if the socket has no room within `timeout`."""
        if self._forked:
            return "transport_unavailable"  # The plugin has forked, and the socket is its parent's.
        if not self._writing.acquire(True, timeout or -1):
            return "backpressure"
        try:
            if timeout and not select.select([], [self._socket], [], timeout)[1]:
                return "backpressure"
            self._unsent.append(data)
            # A signal handler or a finalizer that logs in the middle of a frame only queues.
            while self._unsent and not self._mid_frame:
                self._mid_frame = True
                try:
                    self._send_all(self._unsent.popleft())
                finally:
                    self._mid_frame = False
            return None
        except OSError:
            return "transport_error"
        finally:
            self._writing.release()

    def _send_all(self, rest: bytes | memoryview) -> None:
        while True:
            try:
                sent = self._socket.send(rest)
            except BlockingIOError:
                select.select([], [self._socket], [])
                continue
            if sent == len(rest):
                return
            rest = memoryview(rest)[sent:]

    def _read(self) -> None:
        with self._reading:
            try:
                data = self._socket.recv(64 * KIB)
            except BlockingIOError:
                return  # The other reader was quicker.
            except OSError:
                data = b""
            if not data:
                exit_with_descendants()  # The host is gone.
            for received in self._frames.feed(data):
                if received[0] in (REPLY, FAILURE):
                    self._peer.receive(received)
                else:
                    self._for_the_loop.append(received)

    def _read_on_loop(self) -> None:
        exit_if_copy()
        self._read()
        self._dispatch()

    def _dispatch(self) -> None:
        while self._for_the_loop:
            self._peer.receive(self._for_the_loop.popleft())

    @contextmanager
    def _reading_off_the_loop(self) -> Iterator[None]:
        if self._forked:
            raise HostError(Code.NOT_READY, "A process forked from a plugin cannot reach the host.")
        self._count_waiters(+1)
        try:
            yield
        finally:
            self._count_waiters(-1)

    def _count_waiters(self, change: int) -> None:
        with self._waiters_changed:
            self._waiters += change
            self._waiters_changed.notify()
            if self._reader is None:
                self._reader = threading.Thread(
                    target=self._read_on_thread, name="nekohost-reader", daemon=True
                )
                self._reader.start()

    def _read_on_thread(self) -> None:
        while True:
            with self._waiters_changed:
                self._waiters_changed.wait_for(lambda: self._waiters)
            select.select([self._socket], [], [])
            self._read()
            if self._for_the_loop:
                self.loop.call_soon_threadsafe(self._dispatch)
