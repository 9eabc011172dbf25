"""The way to a plugin's running code. It carries messages, and can neither start nor stop it."""

from collections.abc import Awaitable
from contextlib import AbstractAsyncContextManager

from nekohost.support.errors import Code, HostError
from nekohost.support.tasks import awake_timeout
from nekohost.wire.messages import Notice, R, Request


class WorkerLink:
    """As it stands, the link of a plugin that has no worker. Workers and nodes extend it."""

    pid: int | None = None
    """The worker's process, if that is on this machine."""
    is_debugged = False
    """Once a debugger can pause the worker, nothing that waits for it times out."""
    lost_nodes: frozenset[str] = frozenset()
    """The nodes that went out of reach while they ran the plugin, and have not returned."""

    def __init__(self, plugin_id: str) -> None:
        self.plugin_id = plugin_id

    def request(self, request: Request[R]) -> Awaitable[R]:
        raise HostError(Code.NOT_READY, f"Plugin '{self.plugin_id}' is not running.")

    def timeout(self, seconds: float) -> AbstractAsyncContextManager[None]:
        """A time limit for something that the worker is to do."""
        return awake_timeout(seconds, unless=lambda: self.is_debugged)

    def notify(self, notice: Notice) -> None:
        """Send a notice, if there is a worker to take it."""

    def check_responsive(self) -> None:
        """Find out whether the worker is blocked, after a call has timed out."""

    def set_reading(self, reading: bool) -> None:
        """While False, the worker's messages wait in its socket, which slows it down."""

    async def fetch_static(self, name: str) -> None:
        """Bring one file of its static site up to date on this machine."""
