"""Interrupting the runs that are out of time."""

import asyncio
import math
import time
from collections.abc import Collection, Mapping

from nekohost.host.calls.runs import Run
from nekohost.host.plugins.catalog import Catalog

_SHORTEST_WAIT, _LONGEST_WAIT = 0.005, 3600.0


class Deadlines:
    """One timer serves all runs. A timer for each would be a sixth of the cost of a call."""

    def __init__(self, active: Mapping[str, Run], catalog: Catalog) -> None:
        self._active = active
        self._catalog = catalog
        self._timer: asyncio.TimerHandle | None = None
        self._next = math.inf

    def set(self, run: Run, seconds: float | None) -> None:
        run.deadline = math.inf if seconds is None else time.monotonic() + seconds
        if run.deadline < self._next:
            self._wake_at(run.deadline)

    def shift(self, run: Run, seconds: float) -> None:
        self.set(run, run.deadline - time.monotonic() + seconds)

    def _wake_at(self, when: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._next = when
        wait = max(_SHORTEST_WAIT, min(when - time.monotonic(), _LONGEST_WAIT))
        self._timer = asyncio.get_running_loop().call_later(wait, self._expire)

    def _expire(self) -> None:
        now, upcoming = time.monotonic(), math.inf
        held = _held_by_debugger(self._catalog, self._active.values())
        for run in self._active.values():
            if run.deadline > now:
                upcoming = min(upcoming, run.deadline)
            elif run.plugin_id in held:
                run.deadline = math.inf
            else:
                run.interrupt()
        self._next = math.inf
        if upcoming < math.inf:
            self._wake_at(upcoming)


def _held_by_debugger(catalog: Catalog, runs: Collection[Run]) -> set[str | None]:
    """The plugins that are being debugged, and those that are waiting for one of them."""
    held: set[str | None] = {each.id for each in catalog if each.link.is_debugged}
    while more := {run.caller.plugin_id for run in runs if run.plugin_id in held} - held:
        held |= more
    return held
