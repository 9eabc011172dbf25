"""Where an async timer runs: on the plugin's lasting loop, or as in N.E.K.O on a thread."""

import inspect
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nekohost.worker.source_cache import remembered
from plugin.sdk.plugin.context import PluginContext
from plugin.sdk.plugin.meta import EventHandler

if TYPE_CHECKING:
    from nekohost.worker.timers.analysis import TimerAnalysis


class TimerPlacement:
    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx

    def needs_thread(self, timer: EventHandler) -> bool:
        function, choice = inspect.unwrap(timer.handler), self._ctx.launch.timers
        if not any(map(inspect.iscoroutinefunction, (timer.handler, function))):
            return False  # It gets one of the handlers' threads.
        if choice != "auto":
            return choice == "thread"
        name, folder = getattr(function, "__name__", ""), Path(self._ctx.launch.folder)
        reason = remembered(folder, f"timer {name}", lambda: self._analysis.reason_for_thread(name))
        if reason:
            message = "Timer {} has a thread of its own, since {}. See plugin_runtime.timers."
            self._ctx.logger.info(message, timer.meta.id, reason)
        return bool(reason)

    @cached_property
    def _analysis(self) -> "TimerAnalysis":
        from nekohost.worker.timers.analysis import TimerAnalysis

        return TimerAnalysis(Path(self._ctx.launch.folder))
