"""Keeping the event loop awake for the moment in which a quick answer is due.

Waking a sleeping processor takes about as long as a whole call. So after a write, the loop polls
instead of sleeping, but only while the other end keeps answering quickly. Slow work therefore
costs no polling. Neither does a busy machine, where polling would hold up the answer itself.
"""

import asyncio
from time import perf_counter

QUICK_SECONDS = 200e-6
QUICK_IN_A_ROW = 16


class BusyPoller:
    """For one connection. Tell it of each write and each read."""

    def __init__(self) -> None:
        self._call_soon = asyncio.get_running_loop().call_soon
        self._due = 0.0
        """Until when an answer counts as quick. 0 while none is awaited."""
        self._quick_answers = 0
        self._is_polling = False

    def wrote(self) -> None:
        self._due = perf_counter() + QUICK_SECONDS
        if self._quick_answers >= QUICK_IN_A_ROW and not self._is_polling:
            self._poll()

    def read(self) -> None:
        if self._due:
            self._quick_answers = self._quick_answers + 1 if perf_counter() < self._due else 0
            self._due = 0.0

    def _poll(self) -> None:
        """A loop that has a callback to run checks its sockets without sleeping."""
        self._is_polling = perf_counter() < self._due
        if self._is_polling:
            self._call_soon(self._poll)
        elif self._due:
            self._quick_answers = 0
