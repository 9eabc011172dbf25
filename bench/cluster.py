"""Calling a plugin on a node, and sharing its calls between replicas."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, suppress
from functools import partial

import msgspec
import nats

from bench.measure import IN_FLIGHT, Operation, Row, latency, side_by_side
from bench.pauses import pause_during
from bench.peers import ARGS, mcp_stdio
from bench.processes import (
    NEKOHOST,
    PLUGINS,
    free_port,
    running,
    scratch,
    until_listening,
    write_plugin,
)
from bench.scale import tenfold
from bench.sizes import MB, by_size
from nekohost import Host
from nekohost.cluster import join
from nekohost.support.event_loop import new_event_loop

HELD_CALLS = 400
HOLDER = """
import time
from plugin.sdk.plugin import NekoPluginBase, neko_plugin, plugin_entry

@neko_plugin
class Echo(NekoPluginBase):
    @plugin_entry()
    async def hold(self):
        time.sleep(0.01)
"""


async def rows() -> AsyncIterator[Row]:
    async with AsyncExitStack() as stack:
        folder, port = stack.enter_context(scratch()), free_port()
        server = ("nats-server", "--auth=bench", "-a=127.0.0.1", f"-p={port}")
        stack.enter_context(running(*server, "-l", folder / "nats.log"))
        await until_listening(port)
        url = f"nats://bench@127.0.0.1:{port}"

        for id in ("alone", "paired"):
            write_plugin(folder, id, HOLDER)
        nodes = {
            "a": (PLUGINS / "echo", PLUGINS / "probe", folder / "alone", folder / "paired"),
            "b": (folder / "paired",),
        }
        host = await stack.enter_async_context(Host(data=folder / "host"))
        await stack.enter_async_context(join(host, url))
        for name, paths in nodes.items():
            options = f"--nats={url}", f"--name={name}", f"--data={folder / name}", "--replica"
            node = ExitStack()
            node.enter_context(running(NEKOHOST, "node", *paths, *options))
            stack.push_async_callback(asyncio.to_thread, node.close)  # It needs the host to end.
        stack.enter_context(running(sys.executable, "-m", "bench.cluster", url))
        client = await stack.enter_async_context(await nats.connect(url))

        async def bare() -> object:
            reply = await client.request("echo", msgspec.msgpack.encode(ARGS))
            return msgspec.msgpack.decode(reply.data)

        expected = {"alone": "a", "echo": "a", "paired": "a, b", "probe": "a"}
        async with asyncio.timeout(60):
            while {plugin.id: plugin.node for plugin in host.plugins if plugin.is_up} != expected:
                await asyncio.sleep(0.05)
            while True:
                with suppress(nats.errors.NoRespondersError):
                    await bare()
                    break

        remote = partial(host.call, "echo", "echo", ARGS)
        ours, theirs = await side_by_side(partial(latency, remote), partial(latency, bare))
        yield Row("Host to a plugin on a node, p50", ours, "bare NATS request", theirs, at_most=2)

        two, one = await side_by_side(
            *(partial(_rate, partial(host.call, id, "hold")) for id in ("paired", "alone"))
        )
        yield Row("A 10 ms entry on two replicas", two, "one", one, faster_by=1.8, unit="/s")

        async def fetch(size: int) -> object:
            return await host.call("probe", "rows", {"size": size})

        async with mcp_stdio() as mcp:
            async for row in by_size("a node", fetch, mcp):
                yield row
        large, small = await side_by_side(
            *(partial(latency, partial(fetch, size)) for size in (20 * MB, 2 * MB))
        )
        yield tenfold("20 MB through a node", large, "2 MB", small)
        yield await pause_during("a 20 MB result, a node", remote, partial(fetch, 20 * MB))


async def _rate(operation: Operation) -> float:
    """The seconds per call. One slice would be over before 32 calls of 10 ms had been answered."""
    turns = iter(range(HELD_CALLS))

    async def keep_going() -> None:
        for _ in turns:
            await operation()

    start = time.perf_counter()
    await asyncio.gather(*(keep_going() for _ in range(IN_FLIGHT)))
    return (time.perf_counter() - start) / HELD_CALLS


async def _respond(url: str) -> None:
    """The other end of the bare request: the same client and loop, in a process of its own."""

    async def echo(message: nats.aio.msg.Msg) -> None:
        await message.respond(message.data)

    await (await nats.connect(url)).subscribe("echo", cb=echo)
    await asyncio.Future()


if __name__ == "__main__":
    new_event_loop().run_until_complete(_respond(sys.argv[1]))
