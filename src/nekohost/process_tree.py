"""Ending a process together with everything that it started."""

import os
import signal
import sys
from contextlib import suppress


def kill_tree(pid: int) -> None:
    """Kill `pid` and its descendants, also those that have left its process group."""
    import psutil  # The fork server needs it only once the host is gone.

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def kill_group(pid: int) -> None:
    """Kill what is left of the process group that `pid` led."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
