"""Telling a plugin that has blocked its loop, or all its threads, from one that is merely slow."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from nekohost.support.errors import HostError
from nekohost.support.phrases import phrase_of, phrased, with_phrase
from nekohost.wire.connection import Connection
from nekohost.wire.messages import Ping, Problem, Stalled

PING_SECONDS = 2

_EXPLANATIONS = {
    "loop": phrased(
        "has blocked its event loop. "
        "Move blocking work to a plain `def` handler or to asyncio.to_thread.",
        "loop_blocked",
    ),
    "threads": phrased(
        "has no thread left for its plain `def` handlers, because earlier calls have not returned. "
        "Reload it, and give a timeout to whatever they wait for.",
        "threads_exhausted",
    ),
}


class Responsiveness:
    """Of one worker. `on_change` gets the reason when it stalls, and None when it runs again."""

    def __init__(
        self, plugin_id: str, connection: Connection, on_change: Callable[[Problem | None], object]
    ) -> None:
        self._stacks: dict[str, str] = {}
        """Of each part that is stalled."""
        self._plugin_id = plugin_id
        self._connection = connection
        self._on_change = on_change
        self._pinging: asyncio.Task[None] | None = None

    @property
    def blocked_at(self) -> str | None:
        """Where it hangs, while it does. Empty if that is not known."""
        return self._stacks.get("loop", self._stacks.get("threads"))

    def check(self) -> None:
        """The worker reports a blocked loop itself, unless even its threads cannot run."""
        if self._pinging is None or self._pinging.done():
            self._pinging = asyncio.create_task(self._ping())

    def on_stalled(self, notice: Stalled) -> None:
        if notice.stack is None and notice.part not in self._stacks:
            return
        if notice.stack is None:
            del self._stacks[notice.part]
        else:
            self._stacks[notice.part] = notice.stack
        self._on_change(self._problem())

    def _problem(self) -> Problem | None:
        for part, explanation in _EXPLANATIONS.items():
            if part in self._stacks:
                message = f"Plugin '{self._plugin_id}' {explanation}"
                return Problem(with_phrase(message, phrase_of(explanation)), self._stacks[part])
        return None

    async def _ping(self) -> None:
        with suppress(HostError):  # The worker has ended.
            pong = asyncio.ensure_future(self._connection.request(Ping()))
            await asyncio.wait([pong], timeout=PING_SECONDS)
            if not pong.done():
                self.on_stalled(Stalled(self._stacks.get("loop", "")))
            await pong
            self.on_stalled(Stalled(None))
