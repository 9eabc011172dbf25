"""Running a command's coroutine until it ends or the user ends it."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from nekohost.support.event_loop import new_event_loop

T = TypeVar("T")

_ECHO_SECONDS = 1
"""A launcher such as `uv run` may pass on a signal that the terminal has sent here too."""


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl+C, or a request to terminate, cancels `work`, which then stops its plugins in order."""
    logging.basicConfig(format="%(levelname)s: %(message)s")
    _allow_more_open_files()
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        task = runner.get_loop().create_task(work)
        try:
            with _cancelled_by_signals(task):
                return runner.get_loop().run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None


@contextmanager
def _cancelled_by_signals(task: asyncio.Task[Any]) -> Iterator[None]:
    """A later signal ends the process at once, and its workers follow."""
    first_at: float | None = None

    def on_signal(number: int, _frame: object) -> None:
        nonlocal first_at
        if first_at is None:
            first_at = time.monotonic()
            task.get_loop().call_soon_threadsafe(task.cancel)
        elif time.monotonic() - first_at > _ECHO_SECONDS:
            os._exit(128 + number)

    earlier = {each: signal.signal(each, on_signal) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler if first_at is None else on_signal)


def _allow_more_open_files() -> None:
    """Each plugin takes two descriptors, and macOS allows 256 unless asked."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):  # The hard limit is lower, and the soft one stays as it is.
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
