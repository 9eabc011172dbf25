"""Starting, reloading, memory, imports, the command line, and doing nothing."""

import asyncio
import os
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

import psutil

from bench import peers
from bench.measure import Row, latency, side_by_side
from bench.processes import (
    NEKOHOST,
    cold_start,
    command_seconds,
    echo_plugins,
    megabytes,
    scratch,
    served,
    tree,
)
from nekohost import Host

IDLE_SECONDS = 10


async def _confinement(folder: Path) -> AsyncIterator[Row]:
    async with Host(echo_plugins(folder / "two", 2), data=folder / "data") as host:
        ids = confined, free = "echo0", "echo1"
        await host.allow(free, "everything")
        peer = f"unconfined, not {host.plugins[confined].confinement}"
        calls = [partial(latency, partial(host.call, id, "echo", peers.ARGS)) for id in ids]
        ours, theirs = await side_by_side(*calls)
        yield Row("A confined call", ours, peer, theirs, at_most=1.05)
        ours, theirs = await side_by_side(
            *(partial(latency, partial(host.reload, id)) for id in ids)
        )
        yield Row("A confined reload", ours, peer, theirs, at_most=1.2)


async def rows() -> AsyncIterator[Row]:
    with scratch() as folder:
        fifty, ten = echo_plugins(folder / "fifty", 50), echo_plugins(folder / "ten", 10)
        ours, mcp_start = await side_by_side(partial(cold_start, fifty), _mcp_start)
        yield Row("50 plugins ready, cold", ours, "one mcp server", mcp_start, at_most=1.5)

        async with served(fifty) as server:
            for n in range(50):
                assert (await server.json("POST", f"/api/call/echo{n}/echo", peers.ARGS))["success"]
            ours = megabytes(tree(server.pid))
        yield Row(
            "Memory, host and 50 plugins",
            ours,
            "one mcp server",
            await _mcp_memory(),
            at_most=4.2,
            unit="MB",
        )

        seconds, memory = zip(await _spawned(ten), await _ten_mcp_servers(), strict=True)
        work, peer = "10 plugins spawned, as on Windows", "10 mcp servers"
        yield Row(f"{work}: ready", seconds[0], peer, seconds[1], faster_by=2)
        yield Row(f"{work}: memory", memory[0], peer, memory[1], at_most=0.5, unit="MB")

        async for row in _confinement(folder):
            yield row

        async with served(ten) as server:
            (reload,) = await side_by_side(
                partial(latency, partial(server.json, "POST", "/plugin/echo0/reload"))
            )
            yield Row(
                "Reload one plugin", reload, "one mcp server's start", mcp_start, faster_by=15
            )

            commands = {
                "--help": ["--help"],
                "list": ["list"],
                "call": ["call", "echo0", "echo", "text=hi"],
            }
            timed = (
                partial(command_seconds, NEKOHOST, *words, f"--data={server.data}")
                for words in commands.values()
            )
            bare, *seconds = await side_by_side(
                partial(command_seconds, sys.executable, "-c", ""), *timed
            )
            for name, ours in zip(commands, seconds, strict=True):
                yield Row(f"`nekohost {name}`", ours, "bare interpreter", bare, at_most=8)

            yield Row(
                "Idle CPU, 10 plugins",
                await _idle_percent(server.pid),
                "limit",
                0.4,
                at_most=1,
                unit="% of a core",
            )

    ours, base = await side_by_side(
        partial(_import_seconds, "plugin.sdk.plugin"), partial(_import_seconds, "asyncio")
    )
    yield Row("`import plugin.sdk.plugin`", ours, "`import asyncio`", base, at_most=1.5)


async def _spawned(plugins: Path) -> tuple[float, float]:
    """The seconds until they are ready, and the megabytes of their processes."""
    with scratch() as data:
        began = time.perf_counter()
        async with Host(plugins, data=data, spawn=True) as host:
            assert all(plugin.is_up for plugin in host.plugins)
            return time.perf_counter() - began, _megabytes_of_children()


async def _ten_mcp_servers() -> tuple[float, float]:
    connected, weighed = asyncio.Barrier(11), asyncio.Event()

    async def connect() -> None:
        async with peers.mcp_stdio():
            await connected.wait()
            await weighed.wait()

    began = time.perf_counter()
    async with asyncio.TaskGroup() as tasks:
        for _ in range(10):
            tasks.create_task(connect())
        await connected.wait()
        weighed.set()
        return time.perf_counter() - began, _megabytes_of_children()


def _megabytes_of_children() -> float:
    return megabytes(tree(os.getpid())[1:])


async def _mcp_start() -> float:
    began = time.perf_counter()
    async with peers.mcp_stdio():
        return time.perf_counter() - began


async def _mcp_memory() -> float:
    async with peers.mcp_stdio() as call:
        await call()
        return _megabytes_of_children()


async def _idle_percent(pid: int) -> float:
    def nanoseconds(process: psutil.Process) -> int:
        # The kernel's own count. The usual clock ticks are too coarse for this.
        threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    processes = tree(pid)
    before = sum(map(nanoseconds, processes))
    await asyncio.sleep(IDLE_SECONDS)
    return (sum(map(nanoseconds, processes)) - before) / 1e9 / IDLE_SECONDS * 100


async def _import_seconds(module: str) -> float:
    code = f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    times = (float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
    return statistics.median(times)
