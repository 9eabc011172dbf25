"""The server's origins: the manager's, and one for each plugin's static pages.

A plugin's origin is a port of 127.0.0.1. Under another name, such as `x.localhost`, a browser would
give a page one `localStorage` in the manager's frame and another in a tab of its own. Nothing
outside this module depends on that choice.
"""

import asyncio
import logging
import random
import socket
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from msgspec import Struct, structs
from starlette.types import Scope

from nekohost.server.listening import bind
from nekohost.support.errors import Code, HostError
from nekohost.support.json_file import JsonFile
from nekohost.support.layout import Layout

logger = logging.getLogger(__name__)

PAGE_PORTS = range(20_000, 32_768)
"""Below those that systems lend to outgoing connections, and blocked by no browser."""
_ATTEMPTS = 100


class _Record(Struct, frozen=True, omit_defaults=True):
    ports: tuple[int, ...] = ()
    """Its own, and then those that have stood in while that was taken."""
    inherits: bool = False
    """Whether it was here when all pages shared one origin, and so gets what they stored."""


class Origins:
    """A plugin gets its port when its page is first opened.

    From then on the port is held whenever the host runs: whoever listened there instead could
    read what the page has stored.
    """

    def __init__(self, layout: Layout, main_port: int) -> None:
        self.main = _origin(main_port)
        self.main_port = main_port
        self.shared: str | None = None
        """The origin that all pages had in the first release, if this data folder had one."""
        self._layout = layout
        self._records = JsonFile(layout.own / "page-ports.json", dict[str, _Record])
        self._origins: dict[str, str] = {}
        self._plugins: dict[int, str] = {}
        self._assigning = asyncio.Lock()

    async def open(
        self, plugin_ids: Iterable[str], accept: Callable[[socket.socket], Awaitable[None]]
    ) -> None:
        """Take the ports of earlier runs. Call it before any plugin starts."""
        self._accept = accept
        await self._open_shared(plugin_ids)
        for plugin_id, record in self._records.items.items():
            if listener := _first_free(record.ports):
                await self._serve(plugin_id, listener)

    async def of_plugin(self, plugin_id: str) -> str:
        async with self._assigning:
            if plugin_id not in self._origins:
                await self._assign(plugin_id)
        return self._origins[plugin_id]

    def inherited_by(self, plugin_id: str) -> str | None:
        """The origin whose `localStorage` the plugin's pages begin with."""
        return self.shared if self._records.items.get(plugin_id, _Record()).inherits else None

    def at(self, scope: Scope) -> str:
        """The origin that a request has come to."""
        return _origin(scope["server"][1])

    def plugin_at(self, scope: Scope) -> str | None:
        return self._plugins.get(scope["server"][1])

    def is_of_a_plugin(self, origin: str) -> bool:
        return origin in self._origins.values()

    async def _open_shared(self, plugin_ids: Iterable[str]) -> None:
        self._records.load()
        memo = self._layout.own / "pages-port"
        if not memo.exists():
            return
        if not self._records.items:
            stored = (folder.name for folder in self._layout.storage.glob("*"))
            # The empty id marks this as done, also where there is no plugin.
            for plugin_id in {"", *plugin_ids, *stored}:
                self._records.stage(plugin_id, _Record(inherits=True))
            await self._records.flush()
        try:
            listener = bind(int(memo.read_bytes()))
        except (OSError, OverflowError, ValueError):
            logger.warning("The port in %s is taken. What pages stored there must wait.", memo)
        else:
            self.shared = _origin(listener.getsockname()[1])
            await self._accept(listener)

    async def _assign(self, plugin_id: str) -> None:
        spoken_for = {port for each in self._records.items.values() for port in each.ports}
        listener = _first_free(set(random.sample(PAGE_PORTS, _ATTEMPTS)) - spoken_for)
        if listener is None:
            raise HostError(Code.BUSY, f"No port is free for the pages of '{plugin_id}'.")
        old = self._records.items.get(plugin_id, _Record())
        new = structs.replace(old, ports=(*old.ports, listener.getsockname()[1]))
        try:
            await self._records.update(plugin_id, lambda _: new)
        except BaseException:
            listener.close()
            raise
        if old.ports:
            message = "Port %d is taken. Until it is free, the pages of '%s' lack what they stored."
            logger.warning(message, old.ports[0], plugin_id)
        await self._serve(plugin_id, listener)

    async def _serve(self, plugin_id: str, listener: socket.socket) -> None:
        port = listener.getsockname()[1]
        self._origins[plugin_id], self._plugins[port] = _origin(port), plugin_id
        await self._accept(listener)


def _origin(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def _first_free(ports: Iterable[int]) -> socket.socket | None:
    for port in ports:
        with suppress(OSError, OverflowError):
            return bind(port)
    return None
