"""What plugins do most: push messages, use the store, read the bus."""

import time
from collections.abc import AsyncIterator
from functools import partial

from bench import peers
from bench.measure import BATCH, Row, latency, side_by_side, throughput
from bench.processes import PLUGINS, scratch
from nekohost import Host
from nekohost.companion import Companion
from nekohost.host.bus.stores import MAX_RECORDS
from nekohost.models import Models

PUSHES = 10_000


async def rows() -> AsyncIterator[Row]:
    with scratch() as data:
        async with Host(PLUGINS / "probe", data=data) as host, peers.floor() as ping:

            def inside(operation: str, how: str = "latency"):
                return partial(host.call, "probe", "time", {"operation": operation, "how": how})

            ours, saved, floor = await side_by_side(
                partial(_push, host), partial(_push_to_chat, host), partial(throughput, ping)
            )
            row = partial(Row, peer_name="floor, 32 in flight", peer=floor, unit="/s")
            yield row("`push_message`, all delivered", ours, at_most=3)
            yield row("`push_message`, also saved in the chat", saved)

            ours, together, bare = await side_by_side(
                inside("store_set"), inside("store_set_one", "throughput"), inside("bare_set")
            )
            row = partial(Row, peer_name="bare sqlite3, synchronous=FULL", peer=bare / BATCH)
            yield row("`store.set`, synced to disk", ours / BATCH, at_most=1.3)
            yield row("`store.set`, synced, 32 at a time", together, faster_by=8, unit="/s")

            ours, bare = await side_by_side(inside("store_get"), inside("bare_get"))
            yield Row("`store.get`", ours / BATCH, "bare sqlite3", bare / BATCH, at_most=6)

            for _ in range(MAX_RECORDS):
                await host.call("probe", "plain", peers.ARGS)
            ours, floor = await side_by_side(inside("read_events"), partial(latency, ping))
            yield Row("`bus.events.get(50)`, full store", ours, "floor", floor, at_most=12)


async def _push(host: Host) -> float:
    delivered = []
    with host.signals.pushed.connected(lambda push: delivered.append(push.id)):
        began = time.perf_counter()
        await host.call("probe", "push", {"count": PUSHES})
        seconds = time.perf_counter() - began
    assert len(delivered) == PUSHES
    return seconds / PUSHES


async def _push_to_chat(host: Host) -> float:
    async with Companion(host, Models(host.layout)).running() as companion:
        seconds = await _push(host)
        assert companion.feed.page(1)[0].kind == "push"
    return seconds
