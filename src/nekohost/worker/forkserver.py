"""The process that workers fork from. It imports what they all need, once, and has no threads.

The host sends it a socket, an output pipe and one line: the worker's mark, the command to spawn or
nothing to fork, and its policy. It answers "started PID" or "failed ERRNO", and later "exited PID
STATUS", once it has killed what the worker left behind. When the host is gone, for whatever reason,
it kills every worker.

Each worker has a copy of its memory, so it is never told a secret, nor started with one.
"""

import asyncio
import gc
import json
import os
import select
import signal
import socket
import sys
from contextlib import closing, suppress
from typing import NoReturn

from nekohost.support.event_loop import new_event_loop
from nekohost.support.process_family import Family, lead_family  # type: ignore[attr-defined, unused-ignore]
from nekohost.support.process_tree import kill_tree
from nekohost.wire.messages import Hello, reply_decoder
from nekohost.wire.policy import POLICY_VARIABLE
from nekohost.worker.confinement.unaudited import audit_uvloop
from nekohost.worker.main import run

assert sys.platform != "win32"

_PR_SET_CHILD_SUBREAPER = 36


class ForkServer:
    def __init__(self, host: socket.socket) -> None:
        self._host = host
        self._workers: dict[int, Family] = {}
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
                    if not request:
                        break
                    while not request.endswith(b"\n") and (more := self._host.recv(65536)):
                        request += more
                    self._start(*json.loads(request), *descriptors)
        for family in self._workers.values():
            kill_tree(family.leader)
            family.kill()

    def _start(self, mark: int, command: list[str], policy: str, link: int, output: int) -> None:
        try:
            pid = os.fork()
        except OSError as error:
            report = f"failed {error.errno}"
        else:
            if pid == 0:
                lead_family(mark)
                self._become_worker(command, policy, link, output)
            self._workers[pid] = Family(pid, mark)
            report = f"started {pid}"
        os.close(link)
        os.close(output)
        self._report(report)

    def _become_worker(self, command: list[str], policy: str, link: int, output: int) -> NoReturn:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for inherited in (self._host, self._signals, self._wakeup):
            inherited.close()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        if not command:
            run(socket.socket(fileno=link), policy)
        os.environ[POLICY_VARIABLE] = policy
        os.set_inheritable(link, True)
        try:
            os.execv(command[0], [*command, str(link)])
        except OSError as error:
            print(f"{command[0]} cannot be run: {error.strerror}.", file=sys.stderr, flush=True)
            os._exit(127)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended
                if family := self._workers.get(pid):
                    family.kill()
                    del self._workers[pid]
                    self._report(f"exited {pid} {os.waitstatus_to_exitcode(status)}")

    def _report(self, line: str) -> None:
        self._host.sendall(f"{line}\n".encode())


def _adopt_orphans() -> None:
    """So that they are reaped even in a container, whose first process may reap nothing."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _preload() -> None:
    from pydantic import BaseModel, TypeAdapter

    import plugin.sdk.plugin.bus
    import plugin.sdk.plugin.settings  # noqa: F401

    # Pydantic imports half of itself on first use.
    TypeAdapter(type("WarmUp", (BaseModel,), {"__annotations__": {"x": int}})).json_schema()
    # So does each of these, which would otherwise happen, and take memory, in every worker.
    reply_decoder(Hello)
    audit_uvloop()
    with closing(new_event_loop()) as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(asyncio.sleep(0))
    # Keep the collector from writing to these objects, and so from copying their pages.
    gc.freeze()


if __name__ == "__main__":
    if sys.platform == "linux":
        _adopt_orphans()
    if sys.platform != "darwin":  # There it only spawns.
        _preload()
    ForkServer(socket.socket(fileno=int(sys.argv[1]))).serve()
    os._exit(0)
