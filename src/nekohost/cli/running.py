"""Running a command's coroutine until it ends or the user ends it."""

import asyncio
import logging
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from nekohost.wire.loop import new_event_loop

T = TypeVar("T")


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl+C, or a request to terminate, cancels `work`, which then stops its plugins in order."""
    logging.basicConfig(format="%(levelname)s: %(message)s")
    _allow_more_open_files()

    async def main() -> T:
        task = asyncio.current_task()
        if task and sys.platform != "win32":
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await work

    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        try:
            return runner.run(main())
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None


def _allow_more_open_files() -> None:
    """Each plugin takes two descriptors, and macOS allows 256 unless asked."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):  # The hard limit is lower, and the soft one stays as it is.
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
