"""Idle time and the foreground program on Windows."""

import ctypes
import sys
from ctypes import wintypes

import psutil

assert sys.platform == "win32"

# Instances of our own, so that a plugin's argtypes on ctypes.windll do not affect these calls.
_user32 = ctypes.WinDLL("user32")
_kernel32 = ctypes.WinDLL("kernel32")
_user32.GetForegroundWindow.restype = wintypes.HWND


class _LastInput(ctypes.Structure):
    _fields_ = (("size", wintypes.UINT), ("tick", wintypes.DWORD))


def idle_seconds() -> float | None:
    last = _LastInput(ctypes.sizeof(_LastInput))
    if not _user32.GetLastInputInfo(ctypes.byref(last)):
        return None
    return float((_kernel32.GetTickCount() - last.tick) % 2**32) / 1000  # The tick count wraps.


def foreground_program() -> str | None:
    pid = wintypes.DWORD()
    window = wintypes.HWND(_user32.GetForegroundWindow())
    if not _user32.GetWindowThreadProcessId(window, ctypes.byref(pid)):
        return None
    try:
        return psutil.Process(pid.value).name()
    except (psutil.Error, OSError):  # psutil passes on the Windows errors that it does not know.
        return None
