"""debugpy, which an editor reaches through the host, so that the worker opens no port."""

import atexit
import concurrent.futures
import json
import os
import threading
from importlib import import_module
from pathlib import Path

from nekohost.wire.messages import ReadDap, WroteDap
from nekohost.worker.link import Link

_UNTRACED = (Path(__file__).parents[2], Path(concurrent.futures.__file__).parent)
"""The link carries the editor's messages, so no thread may be paused while it holds its locks."""


def wait_for_editor(link: Link) -> None:
    """Returns once an editor has attached, and has set its breakpoints or left again."""
    link.is_debugged = True
    tunnel = _Tunnel(link)
    for thread in threading.enumerate():
        if thread is not threading.current_thread():  # The link's reader must never be paused.
            vars(thread).update(is_pydev_daemon_thread=True, pydev_do_not_trace=True)
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # It would warn of Python's frozen modules.

    debugpy = import_module("debugpy")
    import_module("debugpy.server")  # This makes its engine, pydevd, importable.
    pydevd = import_module("pydevd")
    vars(pydevd)["start_client"] = lambda *_: tunnel
    folders = (*_UNTRACED, *debugpy.__path__)
    pydevd.settrace(
        "the host",
        suspend=False,
        wait_for_ready_to_run=False,
        notify_stdin=False,
        dont_trace_start_patterns=tuple(f"{folder}{os.sep}" for folder in folders),
    )
    atexit.unregister(pydevd.stoptrace)  # The host tells the editor of the end.
    # debugpy's own wait forgets an editor that has left, and would go on for ever.
    pydevd.get_global_debugger().block_until_configuration_done(cancel=tunnel.editor_left)


class _Tunnel:
    """As much of a socket as pydevd uses."""

    def __init__(self, link: Link) -> None:
        self.editor_left = threading.Event()
        self._link = link
        self._command = None
        self._unread = self._next_message()

    def recv(self, size: int) -> bytes:
        data = self._unread or self._next_message()
        self._unread = data[size:]
        return data[:size]

    def _next_message(self) -> bytes:
        if self._command == "disconnect":  # Only now has pydevd acted on it.
            self.editor_left.set()
        message = self._link.request_blocking(ReadDap(), None)
        self._command = json.loads(message.partition(b"\r\n\r\n")[2]).get("command")
        return message

    def sendall(self, data: bytes) -> None:
        self._link.notify(WroteDap(data))

    def settimeout(self, seconds: float | None) -> None:
        """It always blocks."""

    def shutdown(self, how: int = 0) -> None:
        """It lasts as long as the worker."""

    close = shutdown
