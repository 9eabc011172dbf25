"""A plugin's pushes and log lines, which its node holds until the host has confirmed them."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable

from nekohost.cluster.channel import Channel
from nekohost.cluster.messages import Confirm
from nekohost.support.sizes import MIB
from nekohost.wire.framing import NOTICE, frame
from nekohost.wire.messages import Logged, Pushed

MAX_HELD_BYTES = 64 * MIB
_PACING_BYTES = 4 * MIB
_CONFIRM_SECONDS = 0.05


class Outbox:
    """Both ends count these notices, so a new channel goes on exactly where the last one ended.

    A plugin that outruns the host is slowed through `set_reading`. One that has no host is not,
    for its timers must go on, so what it sends past the limit is dropped and counted.
    """

    def __init__(self, set_reading: Callable[[bool], None]) -> None:
        self._set_reading = set_reading
        self.confirmed = 0
        self.channel: Channel | None = None
        self._held: deque[bytes] = deque()
        self._held_bytes = 0
        self._dropped: Counter[type] = Counter()
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._held) + self._dropped.total()

    def add(self, notice: Pushed | Logged) -> None:
        # A flood of log lines must leave room for pushes.
        limit = MAX_HELD_BYTES if isinstance(notice, Pushed) else MAX_HELD_BYTES // 2
        if self._held_bytes >= limit:
            self._dropped[type(notice)] += 1
            return
        self._held.append(packed := frame(NOTICE, 0, notice))
        self._held_bytes += len(packed)
        self._filled.set()
        if self.channel:
            self.channel.send(packed)
            if self._held_bytes > _PACING_BYTES:
                self._set_reading(False)

    def suspend(self) -> None:
        self.channel = None
        self._set_reading(True)

    def resume(self, channel: Channel, heard: int) -> None:
        self.release(heard)
        self.channel = channel
        for packed in self._held:
            channel.send(packed)
        self._filled.set()

    async def keep_confirming(self) -> None:
        """Raises `HostError` when the channel is lost."""
        while await self._filled.wait():
            await asyncio.sleep(_CONFIRM_SECONDS)
            self._filled.clear()
            await self.confirm()

    async def confirm(self) -> None:
        if self.channel:
            count = self.confirmed + len(self._held)
            await self.channel.peer.request(Confirm(count))
            self.release(count)

    def release(self, count: int) -> None:
        while self.confirmed < count and self._held:
            self._held_bytes -= len(self._held.popleft())
            self.confirmed += 1
        if self._held_bytes <= _PACING_BYTES:
            self._set_reading(True)
        if self._dropped and self._held_bytes < MAX_HELD_BYTES // 2:
            dropped, self._dropped = self._dropped, Counter()
            message = (
                f"{dropped[Pushed]:,} pushes and {dropped[Logged]:,} log lines were dropped: the "
                f"node holds only {MAX_HELD_BYTES // MIB} MiB that the host has not taken. "
                "The node's own log has the lines."
            )
            self.add(Logged(time.time(), "ERROR", "nekohost", 0, message))
