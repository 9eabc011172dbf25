"""How quickly a death is noticed."""

import asyncio
import time
from collections.abc import AsyncIterator

import psutil

from bench.measure import Row
from bench.processes import PLUGINS, scratch, served, tree
from nekohost import Host
from nekohost.host import Run


async def rows() -> AsyncIterator[Row]:
    slowest = max([await _worker_death() for _ in range(10)])
    yield Row("A killed worker's caller hears, worst of 10", slowest, "limit", 0.1, at_most=1)
    slowest = max([await _host_death() for _ in range(5)])
    yield Row("A killed host's busy worker ends, worst of 5", slowest, "limit", 2, at_most=1)


async def _worker_death() -> float:
    with scratch() as data:
        async with Host(PLUGINS / "probe", data=data) as host:
            run = host.calls.submit(Run("probe", "spin"))
            await asyncio.sleep(0.05)
            began = time.perf_counter()
            psutil.Process(host.plugins["probe"].link.pid).kill()
            assert (await host.calls.finished(run)).error.code == "NOT_READY"
            return time.perf_counter() - began


async def _host_death() -> float:
    async with served(PLUGINS / "probe") as server:
        await server.json("POST", "/runs", {"plugin_id": "probe", "entry_id": "spin"})
        await asyncio.sleep(0.05)
        host, *descendants = tree(server.pid)
        began = time.perf_counter()
        host.kill()
        while any(map(_is_running, descendants)):
            await asyncio.sleep(0.002)
        return time.perf_counter() - began


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
