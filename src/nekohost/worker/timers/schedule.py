"""The wait between two runs of a timer, which may follow a setting."""

import asyncio
import math
import time
from contextlib import suppress

from plugin.sdk.plugin.config import look_up
from plugin.sdk.plugin.context import PluginContext
from plugin.sdk.plugin.meta import EventMeta


class Schedule:
    def __init__(self, ctx: PluginContext, timer: EventMeta) -> None:
        self._ctx = ctx
        self._timer = timer
        self._refused: object = None

    async def wait(self) -> None:
        """A change of the setting counts from the end of the last run, so it may end the wait."""
        setting = self._timer.extra.get("setting")
        if setting is None:
            await asyncio.sleep(self._timer.extra["seconds"])
            return
        began = time.monotonic()
        with suppress(TimeoutError):
            while True:
                async with asyncio.timeout(began + self._seconds(setting) - time.monotonic()):
                    await self._ctx.config_changed.wait()

    def _seconds(self, setting: str) -> float:
        usual: float = self._timer.extra["seconds"]
        settings = self._ctx.declared_settings
        default = settings.default_of(setting) if settings else None
        value = look_up(self._ctx.config_snapshot.config, setting, default)
        if type(value) in (int, float) and 0 < value < math.inf:
            return float(value)
        if value is not None and repr(value) != self._refused:
            self._refused = repr(value)
            message = "{} must be a number of seconds above 0, not {!r}. Timer {} waits {} s."
            self._ctx.logger.warning(message, setting, value, self._timer.id, usual)
        return usual
