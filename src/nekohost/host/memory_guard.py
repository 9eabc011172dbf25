"""Enforcing the memory limit that the user may set for a plugin."""

import asyncio
from contextlib import suppress

import psutil

from nekohost.host.plugin import Plugin
from nekohost.host.supervisor import Supervisor
from nekohost.wire.limits import MIB

CHECK_SECONDS = 0.5


class MemoryGuard:
    """Samples only the running plugins that have a limit, so it costs nothing by default."""

    def __init__(self) -> None:
        self._watching: dict[Plugin, asyncio.Task[None]] = {}

    def consider(self, plugin: Plugin) -> None:
        runner = plugin.runner
        is_due = plugin.preference.memory_limit_mb and plugin.is_up and plugin not in self._watching
        if is_due and isinstance(runner, Supervisor):
            self._watching[plugin] = asyncio.create_task(self._watch(plugin, runner))

    def close(self) -> None:
        for task in self._watching.values():
            task.cancel()

    async def _watch(self, plugin: Plugin, supervisor: Supervisor) -> None:
        while (limit := plugin.preference.memory_limit_mb) and plugin.is_up:
            pid = supervisor.pid
            used = await asyncio.to_thread(_resident_bytes, pid) // MIB if pid else 0
            if used > limit and pid == supervisor.pid:
                await supervisor.kill(f"used {used:,} MB, over its memory limit of {limit:,} MB")
            await asyncio.sleep(CHECK_SECONDS)
        del self._watching[plugin]


def _resident_bytes(pid: int) -> int:
    """Of the process and its descendants."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total
