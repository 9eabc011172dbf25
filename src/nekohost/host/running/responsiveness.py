"""Telling a plugin that has blocked its event loop from one that is merely slow."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from nekohost.support.errors import HostError
from nekohost.wire.connection import Connection
from nekohost.wire.messages import Ping, Problem, Stalled

PING_SECONDS = 2


class Responsiveness:
    """Of one worker. `on_change` gets the reason when it stalls, and None when it runs again."""

    def __init__(
        self, plugin_id: str, connection: Connection, on_change: Callable[[Problem | None], object]
    ) -> None:
        self.blocked_at: str | None = None
        """The loop's stack while it is blocked. Empty if that is not known."""
        self._plugin_id = plugin_id
        self._connection = connection
        self._on_change = on_change
        self._pinging: asyncio.Task[None] | None = None

    def check(self) -> None:
        """The worker reports a blocked loop itself, unless even its threads cannot run."""
        if self._pinging is None or self._pinging.done():
            self._pinging = asyncio.create_task(self._ping())

    def on_stalled(self, notice: Stalled) -> None:
        self._set_blocked(notice.stack)

    def _set_blocked(self, stack: str | None) -> None:
        self.blocked_at = stack
        message = (
            f"Plugin '{self._plugin_id}' has blocked its event loop. "
            "Move blocking work to a plain `def` handler or to asyncio.to_thread."
        )
        self._on_change(None if stack is None else Problem(message, stack))

    async def _ping(self) -> None:
        with suppress(HostError):  # The worker has ended.
            pong = asyncio.ensure_future(self._connection.request(Ping()))
            await asyncio.wait([pong], timeout=PING_SECONDS)
            if not pong.done():
                self._set_blocked(self.blocked_at or "")
            await pong
            self._set_blocked(None)
