"""A tool that was stopped, but is a plain function and so runs on to its end."""

import asyncio
from contextlib import suppress

from nekohost.companion.feed import Feed
from nekohost.companion.transcript import Item
from nekohost.host import Run
from nekohost.support.signals import Signal

REPORT_SECONDS = 30
"""How long a worker may take to say that the handler is still at work."""


async def show_while_finishing(
    item: Item, run: Run, finishing_changed: Signal[Run], feed: Feed
) -> None:
    changed = asyncio.Event()

    async def wait_until(*, is_finishing: bool) -> None:
        while run.still_finishing != is_finishing:
            changed.clear()
            await changed.wait()

    with finishing_changed.connected(lambda _: changed.set()), suppress(TimeoutError):
        async with asyncio.timeout(REPORT_SECONDS):
            await wait_until(is_finishing=True)
        with feed.showing_as_finishing(item):
            await wait_until(is_finishing=False)
