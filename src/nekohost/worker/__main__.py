"""A spawned worker: it picks up its socket, and then runs as a forked one does."""

import os
import socket
import sys


def _socket_to_host() -> socket.socket:
    if sys.platform != "win32":
        return socket.socket(fileno=int(sys.argv[1]))
    # Windows hands a socket over by sharing it with a pid.
    print("pid", os.getpid(), flush=True)
    shared = socket.fromshare(sys.stdin.buffer.read())
    print("connected", flush=True)
    return shared


if __name__ == "__main__":
    host = _socket_to_host()
    from nekohost.worker.main import run

    run(host)
