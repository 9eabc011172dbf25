"""The threads that run a plugin's plain functions."""

import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile
from types import FrameType
from typing import Any, TypeVar

from nekohost.worker.exiting import exit_if_copy
from nekohost.worker.outcomes import format_frames

T = TypeVar("T")

_PLACES_SHOWN = 3


class Threads(ThreadPoolExecutor):
    """A pool that knows when it is used up, and where. A child forked on it ends on returning."""

    def __init__(self, name: str, limit: int | None = None) -> None:
        super().__init__(limit, name)
        self.unfinished: set[Future[Any]] = set()
        self._busy: set[int] = set()
        self._last_began = 0.0

    def submit(self, function: Callable[..., T], /, *args: Any, **keywords: Any) -> Future[T]:
        work = super().submit(self._run, function, args, keywords)
        self.unfinished.add(work)
        work.add_done_callback(self.unfinished.discard)
        return work

    def used_up_for(self, seconds: float) -> bool:
        """Whether every thread has been in the same call for that long."""
        is_full = len(self._busy) >= self._max_workers
        return is_full and time.monotonic() - self._last_began >= seconds

    def stacks(self) -> str:
        """Where most of the busy threads are."""
        frames = sys._current_frames()
        places = Counter(_stack(frames[each]) for each in self._busy.copy())
        return "".join(
            f"{count} of {self._max_workers} threads:\n{stack}"
            for stack, count in places.most_common(_PLACES_SHOWN)
        )

    def _run(self, function: Callable[..., T], args: Any, keywords: Any) -> T:
        self._last_began = time.monotonic()
        self._busy.add(thread := threading.get_ident())
        try:
            result = function(*args, **keywords)
        except BaseException as error:
            exit_if_copy(error)
            if isinstance(error, StopIteration):  # A future cannot carry it, and would never end.
                raise RuntimeError("the handler raised StopIteration") from error
            raise
        finally:
            self._busy.discard(thread)
        exit_if_copy()
        return result


def _stack(innermost: FrameType) -> str:
    outward = traceback.walk_stack(innermost)
    inside = takewhile(lambda each: each[0].f_code is not Threads._run.__code__, outward)
    return format_frames(reversed(traceback.StackSummary.extract(inside)))
