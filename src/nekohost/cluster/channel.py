"""A `Peer` over NATS: what the socket is to a local plugin.

NATS delivers a message once or not at all. Each message says where in the stream it stands, so a
channel delivers everything in order, or else is lost as a whole. Nothing is ever sent twice.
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
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB
from nekohost.wire.framing import FAILURE, NOTICE, REQUEST, FrameReader, frame
from nekohost.wire.messages import Logged, Notice
from nekohost.wire.peer import Failure, Peer

BEAT_SECONDS = 0.5
SILENT_BEATS = 6
"""Counted in beats, not by the clock, so that a pause of our own is not blamed on the other end."""
_WINDOW_BYTES = MIB
"""How far a sender may be ahead. On a slow network, beats wait behind all that is under way."""

_INLINE, _STORED, _FAREWELL = range(3)
_HEADER = struct.Struct(">BQQQ")
"""Kind, where its bytes start and end in the sender's stream, and how much the sender has read."""


class Channel:
    def __init__(
        self,
        broker: Broker,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
    ) -> None:
        self.peer = Peer(self.send, on_request, on_notice, decode_message)
        self.inbox = f"nekohost.channel.{secrets.token_hex(12)}"
        self._broker = broker
        self._ending: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._frames = FrameReader()
        self._unsent: deque[bytes] = deque()
        self._may_send = asyncio.Event()
        self._sent = self._acknowledged = self._read = self._reported = 0
        self._silent_beats = 0

    async def listen(self) -> None:
        self._subscription = await self._broker.client.subscribe(self.inbox, cb=self._receive)

    async def run(self, other_inbox: str) -> str:
        """Carry messages until the channel ends, and say why it did. Then close `peer`."""
        self._other_inbox = other_inbox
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
        self._silent_beats += 1
        if self._silent_beats > SILENT_BEATS:
            self.end(f"nothing was heard for {SILENT_BEATS * BEAT_SECONDS:g} s")
        else:
            await self._publish(_INLINE)

    async def _pump(self) -> None:
        unsent, room = self._unsent, self._broker.max_bytes
        while not unsent or self._is_ahead:
            await self._news()
        if len(unsent[0]) > room:
            await self._send_stored(unsent.popleft())
            return
        batch = []
        while unsent and (room := room - len(unsent[0])) >= 0:
            batch.append(unsent.popleft())
        body = b"".join(batch)
        await self._publish(_INLINE, body, len(body))

    async def _send_stored(self, packed_frame: bytes) -> None:
        """In parts, because the server sends an object as fast as it can, whatever else waits."""
        for start in range(0, len(packed_frame), _WINDOW_BYTES):
            while self._is_ahead:
                await self._news()
            part = packed_frame[start : start + _WINDOW_BYTES]
            try:
                name = await self._broker.store(part)
            except FAILURES as error:
                if start:
                    raise
                self._fail_alone(packed_frame, error)
                return
            await self._publish(_STORED, name.encode(), len(part))

    @property
    def _is_ahead(self) -> bool:
        return self._sent - self._acknowledged > _WINDOW_BYTES

    async def _news(self) -> None:
        if self._ending.done():  # As in `_until_failure`.
            raise asyncio.CancelledError
        self._may_send.clear()
        await self._may_send.wait()

    def _fail_alone(self, packed_frame: bytes, error: Exception) -> None:
        """Whoever waits for a message that cannot be sent hears why. The channel lives on."""
        ((kind, request_id, body),) = FrameReader().feed(packed_frame)
        message = (
            f"A message of {len(body):,} bytes is over the NATS server's limit, and its object "
            f"store did not take it ({error}). Start the server with -js."
        )
        failure = frame(FAILURE, request_id, Failure(Code.TOO_LARGE, message))
        if kind == REQUEST:
            self.peer.receive(FrameReader().feed(failure)[0])
        elif kind == NOTICE:
            self.peer.notify(Logged(time.time(), "ERROR", "nekohost", 0, message))
        else:
            self.send(failure)

    async def _publish(self, kind: int, body: bytes = b"", size: int = 0) -> None:
        header = _HEADER.pack(kind, self._sent, self._sent + size, self._read)
        self._sent, self._reported = self._sent + size, self._read
        await self._broker.client.publish(self._other_inbox, header + body)

    async def _receive(self, message: Msg) -> None:
        if self._ending.done():
            return
        try:
            kind, start, end, acknowledged = _HEADER.unpack_from(message.data)
            if self._is_ahead:
                self._may_send.set()
            self._acknowledged, body = acknowledged, message.data[_HEADER.size :]
            if kind == _FAREWELL:
                self.end("it said goodbye")
                for last_word in FrameReader().feed(body):
                    self.peer.receive(last_word)
            elif start != self._read:
                self.end("NATS lost a message")
            else:
                await self._deliver(kind, body, end)
        except (*FAILURES, HostError, struct.error) as error:
            self.end(f"a message could not be read: {error}")

    async def _deliver(self, kind: int, body: bytes, end: int) -> None:
        self._silent_beats = 0
        if kind == _STORED:
            body = await self._broker.take(body.decode())
        if self._ending.done():
            return
        self._read = end
        for received in self._frames.feed(body):
            self.peer.receive(received)
        if self._read - self._reported > _WINDOW_BYTES // 4:
            await self._publish(_INLINE)
