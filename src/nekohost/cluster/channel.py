"""A `Peer` over NATS: what the socket is to a local plugin.

NATS delivers a message once or not at all. Each message says where in the stream it stands, so a
channel delivers everything in order, or else is lost as a whole. Nothing is ever sent twice.
A large frame travels in pieces, each of which shows that the sender is alive.
"""

import asyncio
import secrets
import struct
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from nats.aio.msg import Msg

from nekohost.cluster.broker import FAILURES, Broker
from nekohost.cluster.messages import decode_message
from nekohost.cluster.window import Window
from nekohost.support.errors import HostError
from nekohost.wire.framing import NOTICE, FrameReader, frame
from nekohost.wire.messages import Notice
from nekohost.wire.peer import Peer

BEAT_SECONDS = 0.5
SILENT_BEATS = 6
"""Counted in beats, not by the clock, so that a pause of our own is not blamed on the other end."""
CROWDED_BEATS = 30
"""The limit while the other end is heard on other channels, behind which ours may be waiting."""

_DATA, _DATA_TO_ACKNOWLEDGE, _FAREWELL = range(3)
_HEADER = struct.Struct(">BQQ")
"""Kind, where its bytes start in the sender's stream, and how much the sender has read."""


class Channel:
    def __init__(
        self,
        broker: Broker,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
    ) -> None:
        self.peer = Peer(self.send, on_request, on_notice, decode_message)
        self.inbox = f"nekohost.channel.{secrets.token_hex(12)}-{broker.id}"
        self._broker = broker
        self._ending: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._frames = FrameReader()
        self._unsent: deque[bytes | memoryview] = deque()
        self._may_send = asyncio.Event()
        self._window = Window()
        self._read = 0
        self._other_broker = ""
        self._silent_beats = self._beats_with_no_traffic = self._traffic = 0

    async def listen(self) -> None:
        self._subscription = await self._broker.client.subscribe(self.inbox, cb=self._receive)

    async def run(self, other_inbox: str) -> str:
        """Carry messages until the channel ends, and say why it did. Then close `peer`."""
        self._other_inbox = other_inbox
        self._other_broker = other_inbox.rpartition("-")[2]
        tasks = [asyncio.create_task(self._until_failure(job)) for job in (self._pump, self._beat)]
        try:
            with self._broker.disconnected.connected(lambda _: self.end("NATS is out of reach")):
                return await asyncio.shield(self._ending)
        finally:
            self.end("the channel was closed")
            for task in tasks:
                task.cancel()

    def end(self, reason: str) -> None:
        if not self._ending.done():
            self._ending.set_result(reason)
            self._unsent.clear()

    async def close(self, last_word: Notice | None = None) -> None:
        """Tell the other end at once, if it can still be told."""
        with suppress(*FAILURES):
            await self._subscription.unsubscribe()
            if self._ending.done() and self._broker.is_usable:
                await self._publish(_FAREWELL, frame(NOTICE, 0, last_word) if last_word else b"")

    def send(self, packed_frame: bytes) -> None:
        if not self._ending.done():
            self._unsent.append(packed_frame)
            self._may_send.set()

    async def _until_failure(self, job: Callable[[], Awaitable[None]]) -> None:
        try:
            while not self._ending.done():  # The client may swallow a cancellation.
                await job()
        except FAILURES as error:
            self.end(str(error))

    async def _beat(self) -> None:
        await asyncio.sleep(BEAT_SECONDS)
        if (traffic := self._broker.heard[self._other_broker]) != self._traffic:
            self._traffic, self._beats_with_no_traffic = traffic, 0
        self._beats_with_no_traffic += 1
        self._silent_beats += 1
        if self._beats_with_no_traffic > SILENT_BEATS or self._silent_beats > CROWDED_BEATS:
            self.end(f"nothing was heard for {(self._silent_beats - 1) * BEAT_SECONDS:g} s")
        else:
            await self._publish(_DATA)

    async def _pump(self) -> None:
        while not self._unsent or self._window.is_full:
            await self._news()
        now, start = time.monotonic(), self._window.sent
        piece = self._take_unsent(min(self._window.piece_bytes(now), self._broker.max_bytes))
        kind = _DATA_TO_ACKNOWLEDGE if self._window.send(len(piece), now) else _DATA
        await self._publish(kind, piece, start)

    def _take_unsent(self, room: int) -> bytes:
        unsent, taken = self._unsent, []
        while unsent and room:
            part = unsent.popleft()
            if len(part) > room:
                part = memoryview(part)
                unsent.appendleft(part[room:])
                part = part[:room]
            taken.append(part)
            room -= len(part)
        return b"".join(taken)

    async def _news(self) -> None:
        if self._ending.done():  # As in `_until_failure`.
            raise asyncio.CancelledError
        self._may_send.clear()
        await self._may_send.wait()

    async def _publish(self, kind: int, body: bytes = b"", start: int | None = None) -> None:
        header = _HEADER.pack(kind, self._window.sent if start is None else start, self._read)
        await self._broker.client.publish(self._other_inbox, header + body)

    async def _receive(self, message: Msg) -> None:
        if self._ending.done():
            return
        self._broker.note_traffic(self._other_broker)
        try:
            kind, start, acknowledged = _HEADER.unpack_from(message.data)
            body = message.data[_HEADER.size :]
            self._window.acknowledge(acknowledged, time.monotonic())
            if self._unsent:
                self._may_send.set()
            if kind == _FAREWELL:
                self.end("it said goodbye")
                for last_word in FrameReader().feed(body):
                    self.peer.receive(last_word)
            elif start != self._read:
                self.end("NATS lost a message")
            else:
                await self._deliver(kind, body)
        except (*FAILURES, HostError, struct.error) as error:
            self.end(f"a message could not be read: {error}")

    async def _deliver(self, kind: int, body: bytes) -> None:
        self._silent_beats = 0
        self._read += len(body)
        for received in self._frames.feed(body):
            self.peer.receive(received)
        if kind == _DATA_TO_ACKNOWLEDGE:
            await self._publish(_DATA)
