"""Calling an entry: from the host, from another plugin, and over HTTP."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from functools import partial

from bench import peers
from bench.measure import Row, latency, side_by_side, throughput
from bench.processes import PLUGINS, Served, scratch, served
from nekohost import Host


async def rows() -> AsyncIterator[Row]:
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        host = await enter(
            Host(PLUGINS / "echo", PLUGINS / "probe", data=stack.enter_context(scratch()))
        )
        call = partial(host.call, "echo", "echo", peers.ARGS)
        others = [
            await enter(peers.floor()),
            await enter(peers.mcp_stdio()),
            await enter(peers.mcp_stdio("fastmcp")),
        ]

        async def compare(how):
            inside = {"operation": "call_entry", "how": how.__name__}
            outside = (partial(how, operation) for operation in (call, *others))
            return await side_by_side(partial(host.call, "probe", "time", inside), *outside)

        nested, direct, floor, mcp, fastmcp = await compare(latency)
        yield Row("Host to plugin, p50", direct, "floor", floor, at_most=4)
        yield Row("Host to plugin, p50", direct, "mcp stdio", mcp, faster_by=10)
        yield Row("Host to plugin, p50", direct, "FastMCP stdio", fastmcp, faster_by=10)
        yield Row("`call_entry`, p50", nested, "mcp stdio", mcp, faster_by=10)
        nested, direct, _, mcp, fastmcp = await compare(throughput)
        yield Row("Host to plugin, 32 in flight", direct, "mcp stdio", mcp, faster_by=30, unit="/s")
        yield Row(
            "Host to plugin, 32 in flight",
            direct,
            "FastMCP stdio",
            fastmcp,
            faster_by=30,
            unit="/s",
        )
        yield Row("`call_entry`, 32 in flight", nested, "mcp stdio", mcp, faster_by=20, unit="/s")

    async with (
        served(PLUGINS / "echo") as server,
        peers.mcp_http() as mcp_call,
        peers.mcp_http("fastmcp") as fastmcp_call,
    ):
        operations = (
            partial(_call, server),
            mcp_call,
            fastmcp_call,
            partial(run_and_export, server, "echo", "echo", peers.ARGS),
            partial(server.json, "POST", "/runs", {}),  # Refused at once: the cost of HTTP alone.
        )
        ours, mcp, fastmcp, polled, empty = await side_by_side(
            *(partial(latency, each) for each in operations)
        )
        yield Row("Call over HTTP, p50", ours, "mcp HTTP", mcp, faster_by=5)
        yield Row("Call over HTTP, p50", ours, "FastMCP HTTP", fastmcp, faster_by=5)
        yield Row("Call over HTTP, p50", ours, "a request that calls nothing", empty)
        yield Row("The three `/runs` requests, p50", polled, "mcp HTTP", mcp, faster_by=1.5)
        ours, mcp, fastmcp = await side_by_side(
            *(partial(throughput, each) for each in operations[:3])
        )
        yield Row("Call over HTTP, 32 in flight", ours, "mcp HTTP", mcp, faster_by=6, unit="/s")
        yield Row(
            "Call over HTTP, 32 in flight", ours, "FastMCP HTTP", fastmcp, faster_by=6, unit="/s"
        )


async def _call(server: Served) -> None:
    assert (await server.json("POST", "/api/call/echo/echo", peers.ARGS))["data"] == peers.ARGS


async def run_and_export(server: Served, plugin_id: str, entry_id: str, args: object) -> None:
    new = {"plugin_id": plugin_id, "entry_id": entry_id, "args": args}
    path = f"/runs/{(await server.json('POST', '/runs', new))['run_id']}"
    while not (await server.json("GET", path))["finished_at"]:
        pass
    assert (await server.json("GET", f"{path}/export"))["items"][0]["json"]["success"]
