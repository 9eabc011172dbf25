"""Taking the server's ports."""

import errno
import socket
from dataclasses import dataclass

from nekohost.host import Host
from nekohost.server.exposure import LOOPBACK, Exposure
from nekohost.support.errors import Code, HostError


@dataclass(frozen=True)
class Address:
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def listen(host: Host, port: int, exposure: Exposure | None = None) -> socket.socket:
    """Call this before `host.open`, which starts plugins that are told the port. 0 picks one.

    It always takes in 127.0.0.1, where plugins and the command line look for the host.
    """
    exposure = exposure or Exposure()
    listener = _take(port, "0.0.0.0" if exposure.address.is_unspecified else LOOPBACK)
    port = listener.getsockname()[1]
    host.environ["NEKO_USER_PLUGIN_SERVER_PORT"] = str(port)
    host.media.origin = exposure.public_origin or f"http://127.0.0.1:{port}"
    return listener


def listen_beside(listener: socket.socket, exposure: Exposure) -> socket.socket | None:
    """A second socket on the same port, if the first is not on the address that was asked for."""
    address, port = listener.getsockname()
    return None if address == str(exposure.address) else _take(port, str(exposure.address))


def bind(port: int, address: str = LOOPBACK) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    listener = socket.create_server((address, port), family=family, backlog=2048)
    # Inherited by each connection. asyncio does not set it on a socket that it was handed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _take(port: int, address: str) -> socket.socket:
    try:
        return bind(port, address)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        if getattr(error, "errno", None) in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
            message = f"{address} is not an address of this machine. Choose another with --host."
            raise HostError(Code.VALIDATION_ERROR, message) from error
        message = f"Port {port} cannot be used: {cause}. Choose another with --port."
        raise HostError(Code.CONFLICT, message) from error
