"""Idle time and the foreground program on macOS."""

from nekohost.support.activity.commands import find_in_output


def idle_seconds() -> float | None:
    nanoseconds = find_in_output(r'"HIDIdleTime" = (\d+)', "ioreg", "-r", "-c", "IOHIDSystem")
    return None if nanoseconds is None else int(nanoseconds) / 1e9


def foreground_program() -> str | None:
    app = find_in_output(r"(ASN:\S+)", "lsappinfo", "front")
    return app and find_in_output(r'="([^"]+)"', "lsappinfo", "info", "-only", "name", app)
