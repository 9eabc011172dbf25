"""Enforcing the memory limit that the user may set for a plugin."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.running.supervisor import Supervisor
from nekohost.host.signals import Signals
from nekohost.support.process_tree import tree_of
from nekohost.support.sizes import MIB
from nekohost.support.tasks import cancel_all

CHECK_SECONDS = 0.5


@asynccontextmanager
async def guarding_memory(signals: Signals) -> AsyncIterator[None]:
    """Samples only the running plugins that have a limit, so it costs nothing by default."""
    watching: dict[Plugin, asyncio.Task[None]] = {}

    async def watch(plugin: Plugin, supervisor: Supervisor) -> None:
        while (limit := plugin.preference.memory_limit_mb) and plugin.is_up:
            pid = supervisor.pid
            used = await asyncio.to_thread(_resident_bytes, pid) // MIB if pid else 0
            if used > limit and pid == supervisor.pid:
                await supervisor.kill(f"used {used:,} MB, over its memory limit of {limit:,} MB")
            await asyncio.sleep(CHECK_SECONDS)
        del watching[plugin]

    def consider(plugin: Plugin) -> None:
        is_due = plugin.preference.memory_limit_mb and plugin.is_up and plugin not in watching
        if is_due and isinstance(plugin.runner, Supervisor):
            watching[plugin] = asyncio.create_task(watch(plugin, plugin.runner))

    try:
        with signals.plugin_changed.connected(consider):
            yield
    finally:
        await cancel_all(watching.values())


def _resident_bytes(pid: int) -> int:
    total = 0
    for process in tree_of(pid):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total
