"""How far a channel's sender may be ahead of its receiver.

Beats, NATS's own pings and the node's other channels wait behind whatever is under way. So the
window is what the network has shown that it carries in a moment, however slow it is.
"""

from collections import deque

from nekohost.support.sizes import KIB, MIB

MIN_BYTES = 32 * KIB
MAX_BYTES = MIB
QUEUE_SECONDS = 1.0
_FORGET_SECONDS = 10
"""After so long without a measure, the network may be another."""
_PIECES = 4


class Window:
    def __init__(self) -> None:
        self.sent = 0
        self._acknowledged = 0
        self._size = MIN_BYTES
        self._measured_at = 0.0
        self._timed: deque[tuple[int, int, float]] = deque()
        """Where a piece ends, how much was under way with it, and when it left."""

    @property
    def is_full(self) -> bool:
        return self.sent - self._acknowledged >= self._size

    def piece_bytes(self, now: float) -> int:
        """The most to put in the next message."""
        if now - self._measured_at > _FORGET_SECONDS:
            self._size = MIN_BYTES
        return self._size // _PIECES

    def send(self, size: int, now: float) -> bool:
        """Count a piece. True if the receiver is to acknowledge it at once."""
        self.sent += size
        under_way = self.sent - self._acknowledged
        asked_up_to = self._timed[-1][0] if self._timed else self._acknowledged
        if self.sent - asked_up_to < self._size // _PIECES:
            return False
        self._timed.append((self.sent, under_way, now))
        return True

    def acknowledge(self, position: int, now: float) -> None:
        gained, self._acknowledged = position - self._acknowledged, position
        measure = None
        while self._timed and self._timed[0][0] <= position:
            measure = self._timed.popleft()
        if measure:
            _, under_way, left_at = measure
            took = max(now - left_at, 1e-6)
            carried = int(under_way * QUEUE_SECONDS / took)
            if took > QUEUE_SECONDS:
                self._size = max(MIN_BYTES, min(carried, self._size))
            else:  # It grows only by what has arrived, since a slow network may let a burst pass.
                self._size = max(self._size, min(carried, self._size + gained, MAX_BYTES))
            self._measured_at = now
