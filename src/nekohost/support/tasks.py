"""Tasks that run beside the code that started them."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_TICK_SECONDS = 0.25


class Tasks(set[asyncio.Task[Any]]):
    """Holds each task until it is done, since a loop keeps only a weak reference."""

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self.add(task)
        task.add_done_callback(self.discard)
        return task


async def cancel_all(tasks: Collection[asyncio.Task[Any]], timeout: float | None = None) -> None:
    """Cancel them, and wait until they have ended."""
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=timeout)


async def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Await work that must not be left half done. A cancellation takes effect once it has ended."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    finally:
        if not task.done():
            await asyncio.wait([task])


async def until_readable(descriptor: int) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(descriptor)


@asynccontextmanager
async def awake_timeout(seconds: float, unless: Callable[[], bool] = bool) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but counted in ticks, so that a suspended machine's time is not.

    It lapses if `unless` holds when the time is up.
    """
    ticks = math.ceil(seconds / _TICK_SECONDS)

    async def count_down(timeout: asyncio.Timeout) -> None:
        for _ in range(ticks):
            await asyncio.sleep(seconds / ticks)
        if not unless():
            timeout.reschedule(0)

    async with asyncio.timeout(None) as timeout:
        counting = asyncio.create_task(count_down(timeout))
        try:
            yield
        finally:
            counting.cancel()


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run `work` for as long as the block lasts."""
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        await cancel_all([task])
