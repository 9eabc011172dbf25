"""Timing, and the rows that a benchmark reports.

A benchmark module has `async def rows() -> AsyncIterator[Row]`. `python -m bench NAME` runs it.
"""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Operation = Callable[[], Awaitable[object]]

ROUNDS = 5
SLICE_SECONDS = 0.25
IN_FLIGHT = 32
BATCH = 100
"""Operations of a few microseconds are timed in batches, or the clock would be most of them."""


@dataclass(frozen=True)
class Row:
    """`ours` and `peer` are in seconds, or in the `unit` given. Less is better for both."""

    work: str
    ours: float
    peer_name: str
    peer: float
    at_most: float | None = None
    """The target, if `ours` may be up to this many times `peer`."""
    faster_by: float | None = None
    """The target, if `peer` must be at least this many times `ours`."""
    unit: str = "s"
    """"s" for a duration, "/s" for the seconds of one operation shown as a rate, or any label."""

    @property
    def ratio(self) -> float:
        return self.peer / self.ours if self.faster_by else self.ours / self.peer

    @property
    def met(self) -> bool:
        if self.faster_by:
            return self.ratio >= self.faster_by
        return self.at_most is None or self.ratio <= self.at_most


async def latency(operation: Operation) -> float:
    """The median seconds of one operation at a time, over one slice."""
    samples = []
    end = time.perf_counter() + SLICE_SECONDS
    while (start := time.perf_counter()) < end or len(samples) < 3:
        await operation()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


async def throughput(operation: Operation) -> float:
    """The seconds per operation with 32 in flight, over one slice."""
    done = 0
    start = time.perf_counter()

    async def keep_going() -> None:
        nonlocal done
        while time.perf_counter() < start + SLICE_SECONDS:
            await operation()
            done += 1

    await asyncio.gather(*(keep_going() for _ in range(IN_FLIGHT)))
    return (time.perf_counter() - start) / done


async def side_by_side(*measurements: Callable[[], Awaitable[float]]) -> list[float]:
    """The median of each measurement. They take turns, so that noise falls on all alike."""
    rounds = [[await each() for each in measurements] for _ in range(ROUNDS + 1)]
    return [statistics.median(samples) for samples in zip(*rounds[1:], strict=True)]


async def once(operation: Operation) -> float:
    """The seconds of one operation that is too slow to repeat."""
    began = time.perf_counter()
    await operation()
    return time.perf_counter() - began
