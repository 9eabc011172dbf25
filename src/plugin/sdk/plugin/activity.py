"""What the user is doing, as far as the operating system says."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from nekohost.support.activity import read_activity
from nekohost.wire.messages import ReadActivity
from plugin.sdk.plugin import link


@dataclass(frozen=True)
class OsActivitySnapshot:
    os_signals_available: bool
    foreground_category: str | None = None
    system_idle_seconds: float | None = None
    privacy_state: Literal["visible", "private", "unavailable"] = "unavailable"


async def get_os_activity_snapshot(source: str, *, now: float | None = None) -> OsActivitySnapshot:
    """Read the idle time and the kind of the foreground program, on Windows, macOS and X11.

    Each call reads afresh, so `source` and `now`, which N.E.K.O's tracker needs, change nothing.
    """
    host = link.process_link  # A confined plugin cannot reach the desktop, but its host can.
    reading = host.request(ReadActivity()) if host else asyncio.to_thread(read_activity)
    idle, has_foreground, category = await reading
    if not has_foreground:
        return OsActivitySnapshot(idle is not None, None, idle)
    return OsActivitySnapshot(
        True, category, idle, "private" if category == "private" else "visible"
    )
