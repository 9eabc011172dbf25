"""Noticing that the plugin has blocked its event loop, and telling the host on which line."""

import sys
import threading
import time
import traceback

from nekohost.wire.messages import Stalled
from nekohost.worker.outcomes import format_frames
from plugin.sdk.plugin.link import HostLink

CHECK_SECONDS = 2.0
STALL_SECONDS = 2.0


def watch_loop(link: HostLink) -> None:
    """Call this on the loop's thread."""
    arguments = (link, threading.get_ident())
    threading.Thread(target=_watch, args=arguments, name="nekohost-watchdog", daemon=True).start()


def _watch(link: HostLink, loop_thread: int) -> None:
    answered = threading.Event()
    while True:
        time.sleep(CHECK_SECONDS)
        answered.clear()
        link.loop.call_soon_threadsafe(answered.set)
        if not answered.wait(STALL_SECONDS):
            stack = traceback.extract_stack(sys._current_frames()[loop_thread])
            link.notify(Stalled(format_frames(stack)))
            answered.wait()
            link.notify(Stalled(None))
