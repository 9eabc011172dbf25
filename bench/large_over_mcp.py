"""How long other plugins' calls wait while megabytes pass through MCP, either way."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from functools import partial

from bench.measure import Row
from bench.peer_servers import table
from bench.peers import SERVERS
from bench.processes import PLUGINS, Served, scratch, served, write_plugin
from bench.sizes import MB, slowest_small_call

_PLUGIN = """
from bench.peer_servers import table
from plugin.sdk.plugin import NekoPluginBase, neko_plugin, plugin_entry

@neko_plugin
class Echo(NekoPluginBase):
    @plugin_entry()
    async def rows(self, size: int):
        return {"rows": table(size)}

    @plugin_entry()
    async def count(self, rows: list[dict]):
        return len(rows)
"""
_VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": _VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


async def rows() -> AsyncIterator[Row]:
    with scratch() as folder:
        async with served(PLUGINS / "echo", write_plugin(folder, "bulk", _PLUGIN)) as server:
            entry = {"command": sys.executable, "args": [SERVERS, "mcp"]}
            await server.json("POST", "/api/mcp-servers", {"name": "peer", "entry": entry})
            await server.json("GET", "/api/plugins/mcp_peer?settled=true")
            jobs = {
                "a 20 MB result": ("bulk__rows", {"size": 20 * MB}),
                "100,000 objects as arguments": ("bulk__count", {"rows": table(108 * 100_000)}),
                "20 MB from an outside server": ("mcp_peer__rows", {"size": 20 * MB}),
            }
            for work, (name, arguments) in jobs.items():
                params = {"name": name, "arguments": arguments, "_meta": _META}
                call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                body = json.dumps(call).encode() + b"\n"
                for way, path in (("HTTP", "/mcp"), ("stdio", "/mcp/pipe")):
                    worst = await slowest_small_call(
                        server, partial(_call, server, path, name, body)
                    )
                    label = f"Slowest call to another plugin during {work}, MCP over {way}"
                    yield Row(label, worst, "limit", 0.05, at_most=1)


async def _call(server: Served, path: str, name: str, body: bytes) -> None:
    """It parses nothing, since this process also times the other calls."""
    answered = asyncio.Event()

    async def pieces() -> AsyncIterator[bytes]:
        for at in range(0, len(body), MB // 4):
            yield body[at : at + MB // 4]
        if path.endswith("pipe"):  # Its end would cancel the call.
            await answered.wait()

    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": _VERSION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": name,
    }
    tail = b""
    async with server.http.post(path, data=pieces(), headers=headers) as reply:
        async for chunk in reply.content.iter_any():
            if (tail := (tail + chunk[-1000:])[-1000:]).endswith(b"}\n"):
                answered.set()
    assert b'"isError":false' in tail, tail
