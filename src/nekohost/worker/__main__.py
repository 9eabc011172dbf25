"""A spawned worker: it picks up its socket, is confined, and then runs as a forked one does.

It is run by its path, by the host's own Python, and with -S. So nothing of the plugin's environment
runs, its .pth files included, until the policy holds. Its arguments are the Python that the plugin
is to see as its own and, except on Windows, the socket's descriptor.
"""

import gc
import os
import socket
import sys
from pathlib import Path


def _socket_to_host() -> socket.socket:
    if sys.platform != "win32":
        return socket.socket(fileno=int(sys.argv[2]))
    # Windows hands a socket over by sharing it with a pid.
    print("pid", os.getpid(), flush=True)
    shared = socket.fromshare(sys.stdin.buffer.read())
    print("connected", flush=True)
    return shared


def _become(python: str) -> None:
    if python != sys.executable:
        sys.executable = python
        sys.prefix = sys.exec_prefix = str(Path(python).parents[1])
    import site

    site.main()


if __name__ == "__main__":
    gc.disable()  # All that the imports make is to be kept.
    host = _socket_to_host()
    sys.path.append(packages := str(Path(__file__).parents[2]))
    from nekohost.wire.policy import POLICY_VARIABLE
    from nekohost.worker.confinement import confine

    if policy := os.environ.get(POLICY_VARIABLE):
        confine(policy, host)
    sys.path.remove(packages)  # Or it would come before the plugin's environment.
    _become(sys.argv[1])
    if packages not in sys.path:
        sys.path.append(packages)
    from nekohost.worker.main import run

    gc.freeze()
    gc.enable()
    run(host)
