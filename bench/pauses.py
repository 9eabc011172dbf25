"""How long calls to another plugin wait while the host does one large job."""

import asyncio
import itertools
import json
import random
import statistics
import sys
import tomllib
from collections.abc import AsyncIterator, Awaitable
from functools import partial
from pathlib import Path

from bench.measure import Operation, Row, once
from bench.peer_servers import table
from bench.peers import ARGS, SERVERS
from bench.processes import NEKOHOST, PLUGINS, Served, scratch, served, write_plugin
from bench.sizes import MB
from nekohost import Host

LIMIT_SECONDS = 0.05
_OBJECTS = {"rows": table(108 * 100_000)}
_PLUGIN = """
from bench.peer_servers import table
from plugin.sdk.plugin import NekoPluginBase, neko_plugin, plugin_entry, unwrap

@neko_plugin
class Echo(NekoPluginBase):
    @plugin_entry()
    async def rows(self, size: int):
        return {"rows": table(size)}

    @plugin_entry()
    async def count(self, rows: list[dict], token: str = ""):
        return len(rows)

    @plugin_entry()
    async def pass_on(self):
        rows = table(108 * 100_000)
        return unwrap(await self.plugins.call_entry("bulk:count", {"rows": rows}))

    @plugin_entry(timeout=0)
    async def fill_log(self):
        for n in range(100_000):
            self.logger.info("Line {} of a long day, with enough words to be like a real one", n)
"""
_CONFIG = "/api/plugins/bulk/config"
_VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": _VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_counts = itertools.count()


async def rows() -> AsyncIterator[Row]:
    with scratch() as folder:
        folders = PLUGINS / "echo", write_plugin(folder, "bulk", _PLUGIN)
        async with Host(*folders, data=folder / "data") as host:
            small = partial(host.call, "echo", "echo", ARGS)
            jobs = {
                "a 20 MB result, `Host`": partial(host.call, "bulk", "rows", {"size": 20 * MB}),
                "100,000 objects as arguments, `Host`": partial(
                    host.call, "bulk", "count", _OBJECTS
                ),
            }
            for work, job in jobs.items():
                yield await pause_during(work, small, job)
        async with served(*folders) as server:
            small = partial(server.json, "POST", "/api/call/echo/echo", ARGS)
            for suite in (_over_http, _over_mcp, _upkeep, _large_config):
                async for work, job in suite(server):
                    yield await pause_during(work, small, job)
            text = (await server.json("GET", _CONFIG))["text"]
            reading = await once(partial(asyncio.to_thread, tomllib.loads, text))
            saving = await once(partial(_save_key, server))
            yield Row("Saving one key of a 1 MB config", saving, "tomllib", reading, at_most=6)
        async for row in _many_source_files(folder):
            yield row


async def _many_source_files(scratch_folder: Path) -> AsyncIterator[Row]:
    watched, packed = (write_plugin(scratch_folder, id, _PLUGIN) for id in ("watched", "packed"))
    for folder, n in itertools.product((watched, packed), range(500)):
        (folder / f"part{n}.py").write_text("def work():\n    import json\n\n" * 300)

    async with served(PLUGINS / "echo", watched, "--reload") as server:

        async def save() -> None:
            (watched / "part0.py").write_text(f"COUNT = {next(_counts)}")
            await asyncio.sleep(1)

        small = partial(server.json, "POST", "/api/call/echo/echo", ARGS)
        yield await pause_during("a reload on save, of 500 source files", small, save)
        install = partial(_command, server, "install", packed, "--yes")
        yield await pause_during("an install of 500 source files", small, install)


async def _command(server: Served, *words: object) -> None:
    command = NEKOHOST, *map(str, words), f"--data={server.data}"
    quiet = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.DEVNULL)
    assert await (await asyncio.create_subprocess_exec(*command, **quiet)).wait() == 0


async def pause_during(work: str, small: Operation, job: Operation) -> Row:
    """The slowest `small` call during `job`, as the median of five runs."""

    async def during_one() -> float:
        running, samples = asyncio.ensure_future(job()), []
        while not running.done():
            samples.append(await once(small))
        await running
        return max(samples)

    pause = statistics.median([await during_one() for _ in range(5)])
    return Row(f"Pause during {work}", pause, "limit", LIMIT_SECONDS, at_most=1)


async def _over_http(server: Served) -> AsyncIterator[tuple[str, Operation]]:
    def call(entry: str, args: object) -> Operation:
        return partial(_send, server, "POST", f"/api/call/bulk/{entry}", json.dumps(args).encode())

    async def run(body: bytes) -> None:
        path = f"/runs/{json.loads(await _send(server, 'POST', '/runs', body))['run_id']}"
        while not (record := await server.json("GET", path))["finished_at"]:
            await asyncio.sleep(0.01)
        assert record["status"] == "succeeded"
        await _send(server, "GET", f"{path}/export")

    def new_run(entry: str, args: object) -> Operation:
        return partial(
            run, json.dumps({"plugin_id": "bulk", "entry_id": entry, "args": args}).encode()
        )

    yield "a 20 MB result, HTTP", call("rows", {"size": 20 * MB})
    yield "a 20 MB result, `/runs`", new_run("rows", {"size": 20 * MB})
    yield "100,000 objects as arguments, HTTP", call("count", _OBJECTS)
    yield "100,000 objects as arguments, `/runs`", new_run("count", _OBJECTS)
    yield "100,000 objects as arguments, `call_entry`", call("pass_on", {})
    yield "100,000 objects and a secret, HTTP", call("count", {**_OBJECTS, "token": "hush-hush"})
    yield "20 MB of arguments, HTTP", call("count", {"rows": table(20 * MB)})


async def _over_mcp(server: Served) -> AsyncIterator[tuple[str, Operation]]:
    entry = {"command": sys.executable, "args": [SERVERS, "mcp"]}
    await server.json("POST", "/api/mcp-servers", {"name": "peer", "entry": entry})
    await server.json("GET", "/api/plugins/mcp_peer?settled=true")
    jobs = {
        "a 20 MB result": ("bulk__rows", {"size": 20 * MB}),
        "100,000 objects as arguments": ("bulk__count", _OBJECTS),
        "20 MB from an outside server": ("mcp_peer__rows", {"size": 20 * MB}),
    }
    for work, (name, arguments) in jobs.items():
        params = {"name": name, "arguments": arguments, "_meta": _META}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        body = json.dumps(call).encode() + b"\n"
        for way, path in (("HTTP", "/mcp"), ("stdio", "/mcp/pipe")):
            yield f"{work}, MCP over {way}", partial(_call_tool, server, path, name, body)


async def _upkeep(server: Served) -> AsyncIterator[tuple[str, Operation]]:
    assert (await server.json("POST", "/api/call/bulk/fill_log", {}))["success"]
    yield "a search of 100,000 log lines", partial(_send, server, "GET", "/api/logs?q=line+of+7777")
    yield "a listing of the run history", partial(_send, server, "GET", "/api/history")

    for n in range(50):
        (server.data / "plugins" / "bulk" / "data" / f"{n}.bin").write_bytes(random.randbytes(MB))

    async def back_up() -> None:
        with scratch() as folder:
            await _command(server, "backup", folder / "backup")

    yield "a backup of 50 MB", back_up


async def _large_config(server: Served) -> AsyncIterator[tuple[str, Operation]]:
    items = {f"t{n}": {"name": f"item {n}", "count": n, "on": True} for n in range(18_000)}
    await server.json("PATCH", _CONFIG, {"values": {"items": items}})
    yield "a save of a 1 MB config", partial(_save_key, server)
    yield "a reload with a 1 MB config", partial(server.json, "POST", "/plugin/bulk/reload")
    yield "a listing of a 1 MB config", partial(_send, server, "GET", _CONFIG)


def _save_key(server: Served) -> Awaitable[object]:
    return server.json("PATCH", _CONFIG, {"values": {"items": {"t7": {"count": next(_counts)}}}})


async def _send(server: Served, method: str, path: str, body: bytes = b"") -> bytes:
    """Gives the reply's first piece. It parses nothing, since this process also times the calls."""
    first = b""
    async with server.http.request(method, path, data=_pieces(body) if body else None) as reply:
        async for piece in reply.content.iter_any():
            first = first or piece
    assert reply.ok, first
    assert not first.startswith(b'{"success":false'), first
    return first


async def _pieces(body: bytes) -> AsyncIterator[bytes]:
    for at in range(0, len(body), MB // 4):
        yield body[at : at + MB // 4]


async def _call_tool(server: Served, path: str, name: str, body: bytes) -> None:
    answered = asyncio.Event()

    async def pieces() -> AsyncIterator[bytes]:
        async for piece in _pieces(body):
            yield piece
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
