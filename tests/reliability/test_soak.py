import asyncio
import gc
import random
import sys
from collections import Counter

import psutil

from nekohost import Host
from nekohost.host import Run
from support import eventually, write_plugin

MIXED = """
@plugin_entry()
async def echo(self, n):
    return n

@plugin_entry()
def threaded(self, n):
    return n

@plugin_entry()
async def nested(self, n):
    return await self.plugins.call_entry("steady:echo", {"n": n})

@plugin_entry()
async def busy(self, n):
    self.push_message(parts=[{"type": "text", "text": str(n)}])
    self.logger.info("call {}", n)
    self.report_status({"n": n})
    unwrap(await self.store.set(f"key{n % 100}", n))
    return n

@plugin_entry()
async def fails(self, n):
    return Err(SdkError(str(n), code="MINE"))

@plugin_entry(timeout=0.005)
async def times_out(self, n):
    await asyncio.Future()
"""
WEIGHTS = {"echo": 60, "threaded": 10, "nested": 10, "busy": 14, "fails": 5, "times_out": 1}


def footprint(host):
    gc.collect()
    processes = [psutil.Process(), psutil.Process(host.plugins["steady"].link.pid)]
    handles = "num_handles" if sys.platform == "win32" else "num_fds"
    return {
        "MB": sum(process.memory_info().rss for process in processes) // 2**20,
        "descriptors": sum(getattr(process, handles)() for process in processes),
        "threads": sum(process.num_threads() for process in processes),
        "children": len(processes[0].children(recursive=True)),
    }


async def test_each_of_many_mixed_calls_has_one_outcome_through_reloads_and_nothing_leaks(
    tmp_path, long_run
):
    calls, reloads = (1_000_000, 200) if long_run else (20_000, 10)
    ids = ("steady", "reloaded")
    folders = [write_plugin(tmp_path, MIXED, id=id, manifest="store.enabled = true") for id in ids]
    chance, outcomes, endings = random.Random(1), Counter(), Counter()

    async def call(numbers):
        for n in numbers:
            (entry,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            run = await host.calls.perform(Run(chance.choice(ids), entry, {"n": n}))
            outcome = run.error.code if run.error else "ok"
            expected = {"fails": "MINE", "times_out": "TIMEOUT"}.get(entry, "ok")
            cut_short = run.plugin_id == "reloaded" and outcome in ("CANCELED", "NOT_READY")
            assert outcome == expected or cut_short, run.error
            assert run.error or run.data() == n
            outcomes[outcome] += 1

    async def half():
        idle_tasks = len(asyncio.all_tasks())
        for _ in range(reloads // 2):
            numbers = iter(range(calls // reloads))
            await asyncio.gather(host.reload("reloaded"), *(call(numbers) for _ in range(32)))
        # The ping that follows a timeout may still be on its way.
        await eventually(lambda: len(asyncio.all_tasks()) <= idle_tasks)
        return footprint(host)

    def count_ending(run):
        endings["ended"] += run.finished_at is not None

    async with Host(*folders, data=tmp_path / "data") as host:
        with host.signals.run_changed.connected(count_ending):
            middle, end = await half(), await half()
        assert not host.calls.history.active
    print(f"{dict(outcomes)}; halfway {middle}; at the end {end}")
    assert outcomes.total() == endings["ended"] == calls
    # Thread pools grow to the busiest moment so far, and a short run is still filling the bus.
    slack = {
        "MB": 15,
        "descriptors": 40 if sys.platform == "win32" else 4,
        "threads": 12,
        "children": 0,
    }
    assert not {
        name: end[name] - middle[name] for name in end if end[name] > middle[name] + slack[name]
    }
