"""A call through the bridge, with a second nekohost in the place of N.E.K.O."""

import asyncio
import io
import zipfile
from collections.abc import AsyncIterator
from functools import partial

from bench.measure import Row, latency, side_by_side
from bench.peers import ARGS
from bench.processes import PLUGINS, Served, scratch, served

_BRIDGED = "/api/call/nekohost_bridge/echo__echo"


async def rows() -> AsyncIterator[Row]:
    async with served(PLUGINS / "echo") as home:
        with scratch() as folder:
            async with home.http.post("/api/bridge-packages") as reply:
                zipfile.ZipFile(io.BytesIO(await reply.read())).extractall(folder)
            async with served(folder / "payload/plugins/nekohost_bridge") as neko:
                async with asyncio.timeout(60):
                    while not (await neko.json("POST", _BRIDGED, ARGS))["success"]:
                        await asyncio.sleep(0.05)
                bridged, direct = await side_by_side(
                    partial(latency, partial(_call, neko, _BRIDGED)),
                    partial(latency, partial(_call, home, "/api/call/echo/echo")),
                )
    yield Row("Call through the bridge, p50", bridged, "a call over HTTP", direct, at_most=2.5)


async def _call(server: Served, path: str) -> None:
    assert (await server.json("POST", path, ARGS))["data"] == ARGS
