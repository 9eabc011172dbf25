"""Calling an entry: from the host, from another plugin, and over HTTP."""

from collections.abc import AsyncIterator
from functools import partial

from bench import peers
from bench.measure import Row, latency, side_by_side, throughput
from bench.peers import ARGS
from bench.processes import PLUGINS, Served, scratch, served
from nekohost import Host


async def rows() -> AsyncIterator[Row]:
    for suite in (_over_the_socket, _over_http):
        async for row in suite():
            yield row


async def _over_the_socket() -> AsyncIterator[Row]:
    with scratch() as data:
        async with (
            Host(PLUGINS / "echo", PLUGINS / "probe", data=data) as host,
            peers.floor() as ping,
            peers.mcp_stdio() as mcp_call,
            peers.mcp_stdio("fastmcp") as fastmcp_call,
        ):
            operations = partial(host.call, "echo", "echo", ARGS), ping, mcp_call, fastmcp_call

            async def compare(how):
                inside = {"operation": "call_entry", "how": how.__name__}
                outside = (partial(how, operation) for operation in operations)
                return await side_by_side(partial(host.call, "probe", "time", inside), *outside)

            nested, direct, floor, mcp, fastmcp = await compare(latency)
            row = partial(Row, "Host to plugin, p50", direct)
            yield row("floor", floor, at_most=4)
            yield row("mcp stdio", mcp, faster_by=10)
            yield row("FastMCP stdio", fastmcp, faster_by=10)
            yield Row("`call_entry`, p50", nested, "mcp stdio", mcp, faster_by=12)

            nested, direct, _, mcp, fastmcp = await compare(throughput)
            row = partial(Row, "Host to plugin, 32 in flight", direct, faster_by=30, unit="/s")
            yield row("mcp stdio", mcp)
            yield row("FastMCP stdio", fastmcp)
            yield Row(
                "`call_entry`, 32 in flight", nested, "mcp stdio", mcp, faster_by=20, unit="/s"
            )


async def _over_http() -> AsyncIterator[Row]:
    async with (
        served(PLUGINS / "echo") as server,
        peers.mcp_http() as mcp_call,
        peers.mcp_http("fastmcp") as fastmcp_call,
        peers.bare_relay() as bare_call,
    ):
        calls = partial(_call, server), mcp_call, fastmcp_call
        polling = partial(run_and_export, server, "echo", "echo", ARGS)
        ours, mcp, fastmcp, polled, bare = await side_by_side(
            *(partial(latency, each) for each in (*calls, polling, bare_call))
        )
        row = partial(Row, "Call over HTTP, p50", ours)
        yield row("mcp HTTP", mcp, faster_by=5)
        yield row("FastMCP HTTP", fastmcp, faster_by=5)
        yield row("a bare relay", bare)
        yield Row("The three `/runs` requests, p50", polled, "mcp HTTP", mcp, faster_by=1.5)

        ours, mcp, fastmcp = await side_by_side(*(partial(throughput, each) for each in calls))
        row = partial(Row, "Call over HTTP, 32 in flight", ours, faster_by=6, unit="/s")
        yield row("mcp HTTP", mcp)
        yield row("FastMCP HTTP", fastmcp)


async def _call(server: Served) -> None:
    assert (await server.json("POST", "/api/call/echo/echo", ARGS))["data"] == ARGS


async def run_and_export(server: Served, plugin_id: str, entry_id: str, args: object) -> None:
    new = {"plugin_id": plugin_id, "entry_id": entry_id, "args": args}
    path = f"/runs/{(await server.json('POST', '/runs', new))['run_id']}"
    while not (await server.json("GET", path))["finished_at"]:
        pass
    assert (await server.json("GET", f"{path}/export"))["items"][0]["json"]["success"]
