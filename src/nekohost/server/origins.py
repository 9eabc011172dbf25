"""The server's two origins: the manager's, and the one set apart for plugins' static pages."""

import logging
import socket
from dataclasses import dataclass

from starlette.types import Scope

from nekohost.host.files import write_atomically
from nekohost.layout import Layout

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origins:
    main_port: int
    pages_port: int

    @property
    def main(self) -> str:
        return f"http://127.0.0.1:{self.main_port}"

    @property
    def pages(self) -> str:
        return f"http://127.0.0.1:{self.pages_port}"

    def is_pages(self, scope: Scope) -> bool:
        return bool(scope["server"][1] == self.pages_port)


def listen_for_pages(layout: Layout) -> socket.socket:
    """Take the port that pages had last time: what they keep in the browser belongs to it."""
    memo = layout.own / "pages-port"
    if memo.exists():
        try:
            return socket.create_server(("127.0.0.1", int(memo.read_bytes())))
        except (OSError, OverflowError, ValueError):
            logger.warning("The port in %s is taken. Plugins' pages move to a new one.", memo)
    listener = socket.create_server(("127.0.0.1", 0))
    write_atomically(memo, str(listener.getsockname()[1]).encode())
    return listener
