"""Ending a worker's process, or a copy of it that the plugin has forked."""

import asyncio
import os
import sys
import threading
import traceback
from concurrent.futures.thread import _threads_queues
from typing import NoReturn

from nekohost.worker.logs import flush_output

if sys.platform != "win32":
    from nekohost.support.process_family import Family

    _family: Family

_is_copy = False


def prepare_exits(loop: asyncio.AbstractEventLoop) -> None:
    """Call this on the loop's thread, before any of the plugin's code runs."""
    if sys.platform != "win32":
        global _family
        _family = Family.own()
        loop_thread = threading.get_ident()

        def after_fork() -> None:
            global _is_copy
            _is_copy = True
            # Or older Pythons fail a `multiprocessing` child at its exit, for joining itself.
            _threads_queues.clear()  # type: ignore[attr-defined]
            if threading.get_ident() == loop_thread and loop.is_running():
                loop.call_soon(exit_process)  # The loop and its sockets are the parent's.

        os.register_at_fork(after_in_child=after_fork)


def exit_if_copy(error: BaseException | None = None) -> None:
    """Call this where the plugin's code returns or raises. A forked child goes no further."""
    if _is_copy:
        exit_process(error)


def exit_with_descendants() -> NoReturn:
    """For when the host is gone, and perhaps the fork server too. On Windows the job does this."""
    exit_if_copy()
    if sys.platform != "win32":
        _family.kill()
    exit_process()


def exit_process(error: BaseException | None = None) -> NoReturn:
    """With the status that Python would give, but without waiting for the plugin's threads."""
    status = 0 if error is None else 1
    try:
        if isinstance(error, SystemExit) and isinstance(error.code, int | None):
            status = error.code or 0
        elif error is not None:
            traceback.print_exception(error)  # The host logs stderr.
        flush_output()
    finally:
        os._exit(status)
