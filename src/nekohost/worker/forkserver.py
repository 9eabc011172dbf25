"""A process that workers fork from. It imports what they need, once, and has no threads.

The host sends it one line, a `Fork`, with a socket and, for a worker, an output pipe. It answers
"started PID" or "failed ERRNO", and later "exited PID STATUS", once it has killed what the child
left behind. When the host is gone, for whatever reason, it kills every child.

The host may also name one of its own libraries. The server imports that, and answers "imported"
with the modules that it looked for.

Each worker has a copy of its server's memory. So a server is never told a secret, nor started with
one, and it never reads a plugin's files or libraries.
"""

import json
import os
import select
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from nekohost.support.process_family import Family, lead_family  # type: ignore[attr-defined, unused-ignore]
from nekohost.support.process_tree import kill_tree
from nekohost.wire.policy import POLICY_VARIABLE
from nekohost.worker.main import run
from nekohost.worker.preloading import preload_library, preload_sdk

assert sys.platform != "win32"

_PR_SET_CHILD_SUBREAPER = 36


class Fork(NamedTuple):
    mark: int
    """Of the child's `Family`."""
    is_server: bool = False
    command: Sequence[str] = ()
    """If it is to be a spawned worker, what it runs."""
    policy: str = ""


class ForkServer:
    def __init__(self, host: socket.socket) -> None:
        if sys.platform == "linux":
            _adopt_orphans()
        self._host = host
        self._children: dict[int, Family] = {}
        self._signals, self._wakeup = socket.socketpair()
        self._wakeup.setblocking(False)
        signal.set_wakeup_fd(self._wakeup.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> None:
        with suppress(ConnectionError):
            while True:
                ready, _, _ = select.select([self._host, self._signals], [], [])
                if self._signals in ready:
                    self._signals.recv(4096)
                    self._reap()
                if self._host in ready:
                    request, descriptors, _, _ = socket.recv_fds(self._host, 65536, 2)
                    while not request.endswith(b"\n") and (more := self._host.recv(65536)):
                        request += more
                    if not request.endswith(b"\n"):  # The host is gone.
                        break
                    self._answer(json.loads(request), descriptors)
        for family in self._children.values():
            kill_tree(family.leader)
            family.kill()
        self._close()

    def _answer(self, request: dict[str, Any], descriptors: list[int]) -> None:
        if library := request.get("library"):
            self._report(" ".join(["imported", *preload_library(library)]))
        else:
            self._start(Fork(**request), descriptors)

    def _start(self, request: Fork, descriptors: list[int]) -> None:
        try:
            pid = os.fork()
        except OSError as error:
            report = f"failed {error.errno}"
        else:
            if pid == 0:
                lead_family(request.mark)
                self._close()  # A child must not keep what is the server's.
                if request.is_server:
                    _become_server(*descriptors)
                _become_worker(request, *descriptors)
            self._children[pid] = Family(pid, request.mark)
            report = f"started {pid}"
        for descriptor in descriptors:
            os.close(descriptor)
        self._report(report)

    def _close(self) -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for each in (self._host, self._signals, self._wakeup):
            each.close()

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended
                if family := self._children.get(pid):
                    family.kill()
                    del self._children[pid]
                    self._report(f"exited {pid} {os.waitstatus_to_exitcode(status)}")

    def _report(self, line: str) -> None:
        self._host.sendall(f"{line}\n".encode())


def _adopt_orphans() -> None:
    """So that they are reaped even in a container, whose first process may reap nothing."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _become_server(link: int) -> NoReturn:
    ForkServer(socket.socket(fileno=link)).serve()
    os._exit(0)


def _become_worker(request: Fork, link: int, output: int) -> NoReturn:
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    if not (command := request.command):
        run(socket.socket(fileno=link), request.policy)
    os.environ[POLICY_VARIABLE] = request.policy
    os.set_inheritable(link, True)
    try:
        os.execv(command[0], [*command, str(link)])
    except OSError as error:
        print(f"{command[0]} cannot be run: {error.strerror}.", file=sys.stderr, flush=True)
        os._exit(127)


if __name__ == "__main__":
    if sys.platform != "darwin":  # There it only spawns.
        preload_sdk()
    _become_server(int(sys.argv[1]))
