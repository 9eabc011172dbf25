"""Taking the server's ports."""

import socket
from dataclasses import dataclass

from nekohost.host import Host
from nekohost.support.errors import Code, HostError


@dataclass(frozen=True)
class Address:
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def listen(host: Host, port: int) -> socket.socket:
    """Call this before `host.open`, which starts plugins that are told the port. 0 picks one."""
    try:
        listener = bind(port)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        message = f"Port {port} cannot be used: {cause}. Choose another with --port."
        raise HostError(Code.CONFLICT, message) from error
    port = listener.getsockname()[1]
    host.environ["NEKO_USER_PLUGIN_SERVER_PORT"] = str(port)
    host.media.origin = f"http://127.0.0.1:{port}"
    return listener


def bind(port: int) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", port), backlog=2048)
    # Inherited by each connection. asyncio does not set it on a socket that it was handed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
