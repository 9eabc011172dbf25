import asyncio

import pytest

from nekohost.support import busy_polling
from nekohost.support.busy_polling import QUICK_IN_A_ROW, QUICK_SECONDS, BusyPoller

STEP = QUICK_SECONDS / 10


class Clock:
    """Each look at it takes a moment, so it has run on only if something has polled."""

    now = 1.0

    def __call__(self):
        self.now += STEP
        return self.now


@pytest.mark.parametrize(
    ("waits", "polls"),
    [
        ([], False),
        ([0] * QUICK_IN_A_ROW, True),
        ([1] * QUICK_IN_A_ROW, False),
        ([0] * QUICK_IN_A_ROW + [1, 0], False),
    ],
)
def test_the_loop_polls_only_after_quick_answers_and_then_sleeps(monkeypatch, waits, polls):
    monkeypatch.setattr(busy_polling, "perf_counter", clock := Clock())

    async def turns():
        for _ in range(50):
            await asyncio.sleep(0)

    async def seconds_of_polling():
        poller = BusyPoller()
        for seconds in waits:
            poller.wrote()
            clock.now += seconds
            poller.read()
        await turns()
        poller.wrote()
        began = clock.now
        await turns()
        return clock.now - began

    seconds = asyncio.run(seconds_of_polling())
    assert (seconds > 0) == polls
    assert seconds <= QUICK_SECONDS + STEP
