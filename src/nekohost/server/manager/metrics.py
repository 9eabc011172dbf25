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
from msgspec import Struct

from nekohost.host import Host, Run

FIRST_SAMPLE_SECONDS = 0.3
SAMPLE_SECONDS = 2
CHARTED_CALLS = 60


class Usage(Struct):
    memory_bytes: int
    cpu_percent: float


class CallStats(Struct):
    count: int
    failed: int
    median_ms: float
    p95_ms: float
    latest_ms: list[float]


class Sample(Struct):
    time: float
    host: Usage
    plugins: dict[str, Usage]
    calls: dict[str, CallStats]


async def samples(host: Host) -> AsyncIterator[Sample]:
    meter = _Meter()

    async def read() -> tuple[Usage, dict[str, Usage]]:
        pids = {plugin.id: pid for plugin in host.plugins if (pid := plugin.link.pid)}
        return await asyncio.to_thread(meter.read, pids)

    await read()  # CPU use is the difference between two readings.
    await asyncio.sleep(FIRST_SAMPLE_SECONDS)
    while True:
        own, plugins = await read()
        yield Sample(time.time(), own, plugins, _call_stats(host.calls.history.latest()))
        await asyncio.sleep(SAMPLE_SECONDS)


class _Meter:
    def __init__(self) -> None:
        # psutil counts a process's CPU use from the last reading of the same object.
        self._processes: dict[int, psutil.Process] = {}

    def read(self, pids: dict[str, int]) -> tuple[Usage, dict[str, Usage]]:
        """A plugin's use includes that of the processes that it started."""
        children = defaultdict(list)
        for process in psutil.process_iter(["ppid"]):
            children[process.info["ppid"]].append(process.pid)
        earlier, self._processes = self._processes, {}

        def family(pid: int) -> list[int]:
            return [pid, *(member for child in children.pop(pid, []) for member in family(child))]

        plugins = {id: self._usage(family(pid), earlier) for id, pid in pids.items()}
        return self._usage([os.getpid()], earlier), plugins

    def _usage(self, pids: list[int], earlier: dict[int, psutil.Process]) -> Usage:
        memory, cpu = 0, 0.0
        for pid in pids:
            with suppress(psutil.Error):  # It may end at any moment.
                process = self._processes[pid] = earlier.get(pid) or psutil.Process(pid)
                cpu += process.cpu_percent()
                memory += _memory_of(process)
        return Usage(memory, cpu)


def _memory_of(process: psutil.Process) -> int:
    """Forked workers share most of their pages. Only Linux can tell each one's fair share."""
    if sys.platform == "linux":
        return process.memory_full_info().pss
    return process.memory_info().rss


def _call_stats(newest_first: Iterable[Run]) -> dict[str, CallStats]:
    """For each plugin, over its finished runs that the history still holds."""
    calls = defaultdict(list)
    for run in newest_first:
        if run.started_at and run.finished_at:
            milliseconds = round((run.finished_at - run.started_at) * 1000, 2)
            calls[run.plugin_id].append((milliseconds, run.status in ("failed", "timeout")))
    stats = {}
    for plugin_id, outcomes in calls.items():
        times = [milliseconds for milliseconds, _ in outcomes]
        stats[plugin_id] = CallStats(
            count=len(times),
            failed=sum(failed for _, failed in outcomes),
            median_ms=statistics.median(times),
            p95_ms=sorted(times)[int(len(times) * 0.95)],
            latest_ms=times[:CHARTED_CALLS][::-1],
        )
    return stats
