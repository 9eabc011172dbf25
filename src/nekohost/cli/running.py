"""Running a command's coroutine until it ends or the user ends it."""

import asyncio
import gc
import logging
import os
import signal
import sys
import time
from collections.abc import Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from nekohost.cli.terminal import TIME_FORMAT
from nekohost.support.event_loop import new_event_loop

T = TypeVar("T")

_ECHO_SECONDS = 1
"""A launcher such as `uv run` may pass on a signal that the terminal has sent here too."""
_SWITCH_SECONDS = 0.001
"""While a thread parses a large file, a call waits this long for the GIL, a dozen times over."""
_COLLECTOR_THRESHOLDS = (2000, 10, 250)
"""By default, parsing one large file sets off full collections, which stop every call."""


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl+C, a request to terminate or a closed terminal cancels `work`.

    It then stops its plugins in order.
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s: %(message)s", datefmt=TIME_FORMAT)
    _allow_more_open_files()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        task = runner.get_loop().create_task(work)
        try:
            with _cancelled_by_signals(task):
                return runner.get_loop().run_until_complete(task)
        except asyncio.CancelledError:
            _discard_dead_output()
            raise KeyboardInterrupt from None


@contextmanager
def _cancelled_by_signals(task: asyncio.Task[Any]) -> Iterator[None]:
    """A later signal ends the process at once, and its workers follow. A hangup never does."""
    first_at: float | None = None

    def stop(*_: object) -> None:
        nonlocal first_at
        if first_at is None:
            first_at = time.monotonic()
            task.get_loop().call_soon_threadsafe(_discard_dead_output)
            task.get_loop().call_soon_threadsafe(task.cancel)

    def stop_or_exit(number: int, _frame: object) -> None:
        if first_at is not None and time.monotonic() - first_at > _ECHO_SECONDS:
            os._exit(128 + number)
        stop()

    def restore(number: int, handler: Any) -> None:
        if first_at is None:
            signal.signal(number, handler)

    with ExitStack() as undo:
        handlers: dict[int, Any] = {signal.SIGINT: stop_or_exit, signal.SIGTERM: stop_or_exit}
        if sys.platform == "win32":
            from nekohost.cli.windows_session import on_session_end

            undo.enter_context(on_session_end(stop))
        elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As `nohup` leaves it.
            handlers[signal.SIGHUP] = stop
        for number, handler in handlers.items():
            undo.callback(restore, number, signal.signal(number, handler))
        yield


def _discard_dead_output() -> None:
    """Writing to a closed terminal fails, and so does writing to a `tee` that went with it."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
            os.write(stream.fileno(), b"")
        except OSError:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())


def _allow_more_open_files() -> None:
    """Each plugin takes two descriptors, and macOS allows 256 unless asked."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):  # The hard limit is lower, and the soft one stays as it is.
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
