"""Memory, CPU and call latency. They are measured only while a page is looking."""

import asyncio
import os
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress

import psutil

from nekohost.host import Host, Run
from nekohost.wire.messages import Table

FIRST_SAMPLE_SECONDS = 0.3
SAMPLE_SECONDS = 2
CHARTED_CALLS = 60


async def samples(host: Host) -> AsyncIterator[Table]:
    meter = _Meter()

    async def read() -> Table:
        pids = {plugin.id: pid for plugin in host.plugins if (pid := plugin.link.pid)}
        return await asyncio.to_thread(meter.read, pids)

    await read()  # CPU use is the difference between two readings.
    await asyncio.sleep(FIRST_SAMPLE_SECONDS)
    while True:
        usage = await read()
        yield {"time": time.time(), **usage, "calls": _call_stats(host.calls.history.latest())}
        await asyncio.sleep(SAMPLE_SECONDS)


class _Meter:
    def __init__(self) -> None:
        # psutil counts a process's CPU use from the last reading of the same object.
        self._processes: dict[int, psutil.Process] = {}

    def read(self, pids: dict[str, int]) -> Table:
        """A plugin's use includes that of the processes that it started."""
        children = defaultdict(list)
        for process in psutil.process_iter(["ppid"]):
            children[process.info["ppid"]].append(process.pid)
        earlier, self._processes = self._processes, {}

        def family(pid: int) -> list[int]:
            return [pid, *(member for child in children.pop(pid, []) for member in family(child))]

        plugins = {id: self._usage(family(pid), earlier) for id, pid in pids.items()}
        return {"host": self._usage([os.getpid()], earlier), "plugins": plugins}

    def _usage(self, pids: list[int], earlier: dict[int, psutil.Process]) -> Table:
        memory, cpu = 0, 0.0
        for pid in pids:
            with suppress(psutil.Error):  # It may end at any moment.
                process = self._processes[pid] = earlier.get(pid) or psutil.Process(pid)
                cpu += process.cpu_percent()
                memory += _memory_of(process)
        return {"memory_bytes": memory, "cpu_percent": cpu}


def _memory_of(process: psutil.Process) -> int:
    """Forked workers share most of their pages. Only Linux can tell each one's fair share."""
    if sys.platform == "linux":
        return process.memory_full_info().pss
    return process.memory_info().rss


def _call_stats(newest_first: Iterable[Run]) -> dict[str, Table]:
    """For each plugin, over its finished runs that the history still holds."""
    calls = defaultdict(list)
    for run in newest_first:
        if run.started_at and run.finished_at:
            milliseconds = round((run.finished_at - run.started_at) * 1000, 2)
            calls[run.plugin_id].append((milliseconds, run.status in ("failed", "timeout")))
    stats = {}
    for plugin_id, outcomes in calls.items():
        times = [milliseconds for milliseconds, _ in outcomes]
        stats[plugin_id] = {
            "count": len(times),
            "failed": sum(failed for _, failed in outcomes),
            "median_ms": statistics.median(times),
            "p95_ms": sorted(times)[int(len(times) * 0.95)],
            "latest_ms": times[:CHARTED_CALLS][::-1],
        }
    return stats
