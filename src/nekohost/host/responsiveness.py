"""Telling a plugin that has blocked its event loop from one that is merely slow."""

import asyncio
from contextlib import suppress

from nekohost.host.errors import HostError
from nekohost.host.plugin import Plugin, Status
from nekohost.wire.connection import Connection
from nekohost.wire.messages import Ping, Problem

PING_SECONDS = 2


class Responsiveness:
    """Of one worker. It moves a running plugin to `UNRESPONSIVE` and back."""

    def __init__(self, plugin: Plugin, connection: Connection) -> None:
        self.blocked_at: str | None = None
        """The loop's stack while it is blocked. Empty if that is not known."""
        self._plugin = plugin
        self._connection = connection
        self._earlier_problem: Problem | None = None
        self._pinging: asyncio.Task[None] | None = None

    def check(self) -> None:
        """The worker reports a blocked loop itself, unless even its threads cannot run."""
        if self._pinging is None or self._pinging.done():
            self._pinging = asyncio.create_task(self._ping())

    def set_blocked(self, stack: str | None) -> None:
        plugin, self.blocked_at = self._plugin, stack
        if stack is None and plugin.status is Status.UNRESPONSIVE:
            plugin.set_status(Status.RUNNING, self._earlier_problem)
        elif stack is not None and plugin.is_up:
            if plugin.status is Status.RUNNING:
                self._earlier_problem = plugin.problem
            message = (
                f"Plugin '{plugin.id}' has blocked its event loop. "
                "Move blocking work to a plain `def` handler or to asyncio.to_thread."
            )
            plugin.log.note("WARNING", f"{message}\n{stack}".strip())
            plugin.set_status(Status.UNRESPONSIVE, Problem(message, stack))

    async def _ping(self) -> None:
        with suppress(HostError):  # The worker has ended.
            pong = asyncio.ensure_future(self._connection.request(Ping()))
            await asyncio.wait([pong], timeout=PING_SECONDS)
            if not pong.done():
                self.set_blocked(self.blocked_at or "")
            await pong
            self.set_blocked(None)
