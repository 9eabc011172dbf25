"""Backups, the run history and named tokens, at the usual size and at ten times that."""

import asyncio
import random
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from bench.measure import IN_FLIGHT, Row, latency, side_by_side
from bench.peers import ARGS
from bench.processes import NEKOHOST, PLUGINS, Served, command_seconds, scratch, served
from bench.scale import tenfold

_ECHO = "/api/call/echo/echo"


async def rows() -> AsyncIterator[Row]:
    for what, small, large in (
        ("MB", (20, 10**6), (200, 10**6)),
        ("files", (1000, 500), (10_000, 500)),
    ):
        with scratch() as folder:
            few, many = await _back_up(folder / "a", *small), await _back_up(folder / "b", *large)
        for work, ours, peer in zip(("Backing up", "Restoring"), many, few, strict=True):
            yield tenfold(f"{work} {large[0]:,} {what}", ours, f"{small[0]:,}", peer)

    async with served(PLUGINS / "echo") as server:
        await _make_calls(server, 5000)
        few = await _history_seconds(server)
        await _make_calls(server, 45_000)
        many = await _history_seconds(server)
        for work, ours, peer in zip(("the latest", "a search"), many, few, strict=True):
            yield tenfold(f"History of 50,000 runs: {work}", ours, "5,000", peer)

        for n in range(200):
            token = await server.json("POST", "/api/tokens", {"name": f"t{n}", "plugins": ["echo"]})

        async def call(headers: dict[str, str]) -> None:
            async with server.http.post(_ECHO, json=ARGS, headers=headers) as reply:
                assert (await reply.json())["success"]

        named = {"Authorization": f"Bearer {token['secret']}"}
        ours, peer = await side_by_side(
            *(partial(latency, partial(call, it)) for it in (named, {}))
        )
        yield Row("Call with one of 200 named tokens, p50", ours, "the host's token", peer)


async def _back_up(folder: Path, files: int, size: int) -> tuple[float, float]:
    """The seconds of a backup, and of its restore."""
    data = f"--data={folder / 'data'}"
    await command_seconds(NEKOHOST, "install", PLUGINS / "echo", data)
    (own := folder / "data/plugins/echo/data").mkdir(parents=True, exist_ok=True)
    for n in range(files):
        (own / f"{n}.bin").write_bytes(random.randbytes(size))
    return (
        await command_seconds(NEKOHOST, "backup", folder / "backup", data),
        await command_seconds(NEKOHOST, "restore", folder / "backup", f"--data={folder / 'new'}"),
    )


async def _make_calls(server: Served, count: int) -> None:
    async def keep_going() -> None:
        for _ in range(count // IN_FLIGHT):
            await server.json("POST", _ECHO, ARGS)

    await asyncio.gather(*(keep_going() for _ in range(IN_FLIGHT)))


async def _history_seconds(server: Served) -> list[float]:
    paths = "/api/history", "/api/history?entry_id=never_called"
    return await side_by_side(*(partial(latency, partial(server.json, "GET", it)) for it in paths))
