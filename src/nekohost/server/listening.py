"""Taking the server's port. It comes first, so that a busy port leaves no plugin running."""

import socket

from nekohost.host import Host, HostError


def listen(host: Host, port: int) -> socket.socket:
    """Call this before `host.open`, which starts plugins that are told the port. 0 picks one."""
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=2048)
    except (OSError, OverflowError) as error:
        message = f"Port {port} cannot be used ({error}). Choose another with --port."
        raise HostError("CONFLICT", message) from error
    # Inherited by each connection. asyncio does not set it on a socket that it was handed.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    host.environ["NEKO_USER_PLUGIN_SERVER_PORT"] = str(port)
    host.media.origin = f"http://127.0.0.1:{port}"
    return listener
