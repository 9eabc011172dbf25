"""Other kinds of entries, and results from 1 KB to 20 MB, through each interface."""

from collections.abc import AsyncIterator
from functools import partial

from mcp import Client, StdioServerParameters

from bench import peers
from bench.calls import run_and_export
from bench.measure import Row, latency, once, side_by_side
from bench.processes import NEKOHOST, PLUGINS, command_seconds, scratch, served
from nekohost import Host

KB, MB = 1000, 1_000_000
LINEAR = 1.5
"""How far above proportional a larger job may cost. Caches and page faults take their share."""


async def rows() -> AsyncIterator[Row]:
    folders = (PLUGINS / "echo", PLUGINS / "probe")
    with scratch() as data:
        async with (
            Host(*folders, data=data) as host,
            served(*folders) as server,
            peers.mcp_stdio() as mcp,
        ):
            kinds = {
                "validated": "A Pydantic entry",
                "threaded": "A sync entry",
                "hooked": "An entry with a hook",
            }
            calls = (
                partial(latency, partial(host.call, "probe", entry, peers.ARGS)) for entry in kinds
            )
            peer, *seconds = await side_by_side(partial(latency, mcp), *calls)
            for work, ours in zip(kinds.values(), seconds, strict=True):
                yield Row(f"{work}, p50", ours, "mcp stdio", peer, faster_by=2)

            bridge = StdioServerParameters(command=NEKOHOST, args=["mcp", f"--data={server.data}"])
            async with Client(bridge) as client:
                (tool,) = (
                    tool.name
                    for tool in (await client.list_tools()).tools
                    if tool.name.endswith("rows")
                )
                interfaces = {
                    "`Host`": lambda size: host.call("probe", "rows", {"size": size}),
                    "HTTP": lambda size: server.json(
                        "POST", "/api/call/probe/rows", {"size": size}
                    ),
                    "`/runs`": lambda size: run_and_export(server, "probe", "rows", {"size": size}),
                    "MCP": lambda size: client.call_tool(tool, {"size": size}),
                    "the CLI": lambda size: command_seconds(
                        NEKOHOST, "call", "probe", "rows", f"size={size}", f"--data={server.data}"
                    ),
                }
                for name, fetch in interfaces.items():
                    async for row in by_size(name, fetch, mcp):
                        yield row


async def by_size(name: str, fetch, mcp) -> AsyncIterator[Row]:
    for label, size in (("1 KB", KB), ("1 MB", MB)):
        theirs = partial(mcp, "rows", {"size": size})
        ours, peer = await side_by_side(
            partial(latency, partial(fetch, size)), partial(latency, theirs)
        )
        # These are several requests, MCP itself, or a whole process: at 1 KB that is all they time.
        has_target = size > KB or name not in ("`/runs`", "MCP", "the CLI")
        yield Row(
            f"{label} through {name}", ours, "mcp stdio", peer, faster_by=2 if has_target else None
        )
    (large,) = await side_by_side(partial(once, partial(fetch, 20 * MB)))
    yield Row(f"20 MB through {name}", large, "20 times 1 MB", 20 * ours, at_most=LINEAR)
