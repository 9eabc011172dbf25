"""Idle time and the foreground program on X11, from xprintidle and xprop."""

import os

from nekohost.support.activity.commands import find_in_output


def idle_seconds() -> float | None:
    milliseconds = _ask_x11(r"(\d+)", "xprintidle")
    return None if milliseconds is None else int(milliseconds) / 1000


def foreground_program() -> str | None:
    window = _ask_x11(r"[#=] ((?:0x)?[1-9a-f]\w*)", "xprop", "-root", "_NET_ACTIVE_WINDOW")
    return window and _ask_x11(r'"([^"]+)"\s*$', "xprop", "-id", window, "WM_CLASS")


def _ask_x11(pattern: str, *command: str) -> str | None:
    # Under Wayland, X11 sees only some of the windows and of the input, so it would mislead.
    on_x11 = os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY")
    return find_in_output(pattern, *command) if on_x11 else None
