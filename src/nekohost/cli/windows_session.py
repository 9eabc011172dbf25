"""Hearing of Ctrl+Break, a closed console, a logoff, or a shutdown of Windows.

Windows may end the process as soon as it has an answer, so each notice is answered after the stop.
"""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

_CTRL_C_EVENT = 0
_BEFORE_OTHER_PROGRAMS = 0x3FF
_WM_CLOSE, _WM_ENDSESSION = 0x10, 0x16
_GWLP_WNDPROC = -4

_MESSAGE = (wintypes.HWND, wintypes.UINT, wintypes.WPARAM, wintypes.LPARAM)
_ConsoleHandler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)
_WindowProcedure = ctypes.WINFUNCTYPE(wintypes.LPARAM, *_MESSAGE)

_kernel32, _user32 = ctypes.WinDLL("kernel32"), ctypes.WinDLL("user32")
_user32.CreateWindowExW.restype = wintypes.HWND
_user32.DefWindowProcW.argtypes, _user32.DefWindowProcW.restype = _MESSAGE, wintypes.LPARAM
_set_window_field = getattr(_user32, "SetWindowLongPtrW", _user32.SetWindowLongW)  # 32-bit Python

_handlers: list[object] = []
"""Windows may still be inside one when its block ends, so none is ever freed."""


@contextmanager
def on_session_end(stop: Callable[[], object]) -> Iterator[None]:
    """`stop` is called on another thread. Windows then waits for this block to end."""
    ended = threading.Event()

    def stop_and_wait() -> None:
        if not ended.is_set():
            stop()
            ended.wait()

    def on_console_event(event: int) -> bool:
        if event == _CTRL_C_EVENT:
            return False  # Python makes a signal of it.
        stop_and_wait()
        return True

    _handlers.append(handler := _ConsoleHandler(on_console_event))
    _kernel32.SetConsoleCtrlHandler(handler, True)
    _kernel32.SetProcessShutdownParameters(_BEFORE_OTHER_PROGRAMS, 0)  # So before the workers.
    threading.Thread(target=_run_window, args=[stop_and_wait], daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _run_window(on_end: Callable[[], None]) -> None:
    """A process that has loaded user32 hears of logoff and shutdown only through a window."""

    def on_message(window: int, message: int, wparam: int, lparam: int) -> int:
        if message == _WM_CLOSE or (message == _WM_ENDSESSION and wparam):  # taskkill sends CLOSE.
            on_end()
            return 0
        return int(_user32.DefWindowProcW(window, message, wparam, lparam))

    procedure = _WindowProcedure(on_message)
    hidden = _user32.CreateWindowExW(0, "STATIC", "nekohost", 0, 0, 0, 0, 0, None, None, None, None)
    if not hidden:
        return  # There is no desktop to log off from.
    _set_window_field(wintypes.HWND(hidden), _GWLP_WNDPROC, procedure)
    message = ctypes.byref(wintypes.MSG())
    while _user32.GetMessageW(message, None, 0, 0) > 0:
        _user32.DispatchMessageW(message)
