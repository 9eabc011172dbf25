"""Running an entry inside its hooks."""

import inspect
import logging
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from nekohost.wire.messages import Table
from nekohost.worker.binding import Binding
from plugin.sdk.plugin.hooks import Hook, Timing
from plugin.sdk.plugin.meta import EventMeta

logger = logging.getLogger(__name__)

_binding = cache(Binding)


class HookedCall:
    def __init__(self, hooks: list[Hook], entry: EventMeta, context: Table) -> None:
        targets = (entry.id,) if entry.tool else (entry.id, "*")
        self._hooks = [hook for hook in hooks if hook.meta.target in targets]
        self._entry_id = entry.id
        self._context = context

    async def run(self, entry: Binding, args: Table) -> Any:
        for hook in self._timed("before"):
            if await self._applies(hook, args):
                result = await self._call(hook, args)
                if result is not None:
                    return result

        for hook in self._timed("replace"):
            if await self._applies(hook, args):
                offered = {**self._offered(args), **args}
                result = await _binding(hook.handler).call(offered, self._context)
                break
        else:
            result = await self._inward(self._timed("around"), entry, args)

        for hook in self._timed("after"):
            if await self._applies(hook, args):
                replacement = await self._call(hook, args, result=result)
                result = result if replacement is None else replacement
        return result

    async def _inward(self, around: list[Hook], entry: Binding, args: Table) -> Any:
        if not around:
            return await entry.call(args, self._context)
        outermost, *inner = around

        def proceed(**changed: Any) -> Awaitable[Any]:
            return self._inward(inner, entry, changed or args)

        if await self._applies(outermost, args):
            return await self._call(outermost, args, proceed=proceed)
        return await proceed()

    def _timed(self, timing: Timing) -> list[Hook]:
        return [hook for hook in self._hooks if hook.meta.timing == timing]

    def _offered(self, args: Table) -> Table:
        return {"entry_id": self._entry_id, "args": args, "params": args}

    async def _call(self, hook: Hook, args: Table, **extra: Any) -> Any:
        return await _binding(hook.handler).call({**self._offered(args), **extra}, self._context)

    async def _applies(self, hook: Hook, args: Table) -> bool:
        condition: Callable[..., Any] | None = getattr(hook.owner, hook.meta.condition or "", None)
        if not callable(condition):
            return True
        try:
            verdict = condition(self._entry_id, args)
            return bool(await verdict if inspect.isawaitable(verdict) else verdict)
        except Exception:
            logger.exception(
                "The condition %s failed, so its hook is skipped.", hook.meta.condition
            )
            return False
