"""Enforcing the memory limit that the user may set for a plugin."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.running.worker import Worker
from nekohost.support.phrases import phrased
from nekohost.support.process_tree import tree_of
from nekohost.support.signals import Signal
from nekohost.support.sizes import MIB
from nekohost.support.tasks import cancel_all

CHECK_SECONDS = 0.5


@asynccontextmanager
async def guarding_memory(plugin_changed: Signal[Plugin]) -> AsyncIterator[None]:
    """Samples only the running plugins that have a limit, so it costs nothing by default."""
    watching: dict[Plugin, asyncio.Task[None]] = {}

    async def watch(plugin: Plugin) -> None:
        while (limit := plugin.preference.memory_limit_mb) and plugin.is_up:
            if isinstance(worker := plugin.link, Worker):
                used = await asyncio.to_thread(_resident_bytes, worker.pid) // MIB
                if used > limit and worker is plugin.link:
                    reason = f"used {used:,} MB, over its memory limit of {limit:,} MB"
                    await worker.kill(phrased(reason, "over_memory_limit", used=used, limit=limit))
            await asyncio.sleep(CHECK_SECONDS)
        del watching[plugin]

    def consider(plugin: Plugin) -> None:
        is_due = plugin.preference.memory_limit_mb and plugin.is_up and not plugin.node
        if is_due and plugin not in watching:
            watching[plugin] = asyncio.create_task(watch(plugin))

    try:
        with plugin_changed.connected(consider):
            yield
    finally:
        await cancel_all(watching.values())


def _resident_bytes(pid: int) -> int:
    total = 0
    for process in tree_of(pid):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total
