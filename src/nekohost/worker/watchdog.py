"""Noticing that the plugin cannot take calls, and telling the host on which line it hangs."""

import os
import sys
import threading
import time
import traceback

from nekohost.wire.messages import Stalled
from nekohost.worker.exiting import exit_with_descendants
from nekohost.worker.link import Link
from nekohost.worker.outcomes import format_frames
from nekohost.worker.threads import Threads

CHECK_SECONDS = 2.0
STALL_SECONDS = 2.0


def watch(link: Link, threads: Threads) -> None:
    """Call this on the loop's thread."""
    arguments = (link, threading.get_ident(), threads)
    threading.Thread(target=_watch, args=arguments, name="nekohost-watchdog", daemon=True).start()


def _watch(link: Link, loop_thread: int, threads: Threads) -> None:
    answered, parent = threading.Event(), os.getppid()
    is_used_up = False
    while True:
        time.sleep(CHECK_SECONDS)
        answered.clear()
        link.loop.call_soon_threadsafe(answered.set)
        if not answered.wait(STALL_SECONDS):
            if not link.is_debugged:
                stack = traceback.extract_stack(sys._current_frames()[loop_thread])
                link.notify(Stalled(format_frames(stack)))
            while not answered.wait(CHECK_SECONDS):
                if os.getppid() != parent:  # A blocked loop would never see its socket close.
                    exit_with_descendants()
            link.notify(Stalled(None))
        if threads.used_up_for(STALL_SECONDS) != is_used_up:
            is_used_up = not is_used_up
            link.notify(Stalled(threads.stacks() if is_used_up else None, "threads"))
