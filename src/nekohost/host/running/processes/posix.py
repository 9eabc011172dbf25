"""Workers on Linux and macOS. The fork server is the parent of them all, spawned ones too."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from nekohost.host.running.processes.process import Process
from nekohost.host.running.processes.spawning import spawn_command
from nekohost.support.environment import harmless_environment
from nekohost.support.process_family import Family, new_mark  # type: ignore[attr-defined, unused-ignore]
from nekohost.support.process_tree import kill_tree
from nekohost.wire.policy import Policy

if sys.platform == "linux":
    from nekohost.host.confinement.broker import attach_broker

assert sys.platform != "win32"


class Launcher:
    def __init__(self) -> None:
        self._server = _ForkServer()
        self._one_at_a_time = asyncio.Lock()

    async def launch(self, python: Path | None, policy: Policy | None) -> Process:
        """Fork a worker, or spawn one with `python`. Raises `OSError`."""
        if sys.platform == "darwin":  # Its system libraries may crash after a fork with no exec.
            python = python or Path(sys.executable)
        async with self._one_at_a_time:
            if self._server.is_lost:
                await asyncio.shield(self._server.listening)
                self._server = _ForkServer()
            ours, theirs = socket.socketpair()
            readable, writable = os.pipe()
            try:
                family, exited = await self._server.start(python, policy, theirs.fileno(), writable)
            except OSError:
                ours.close()
                os.close(readable)
                raise
            finally:
                theirs.close()
                os.close(writable)

        pid, output = family.leader, _Output(readable)
        if policy and policy.kernel.has_broker:
            await attach_broker(ours, policy, family)  # type: ignore[name-defined, unused-ignore]

        async def kill() -> None:
            # The fork server kills the rest of its family before it reports the exit.
            if not exited.done():  # After that, the number may be another process's.
                await asyncio.to_thread(kill_tree, pid)

        return Process(pid, ours, output.stream, exited, kill, output.close)

    async def close(self) -> None:
        await self._server.close()


class _Output:
    """Not `connect_read_pipe`: uvloop closes its descriptor twice, which can hit another file."""

    def __init__(self, descriptor: int) -> None:
        self.stream = asyncio.StreamReader()
        self._descriptor = descriptor
        self._loop = asyncio.get_running_loop()
        os.set_blocking(descriptor, False)
        self._loop.add_reader(descriptor, self._read)

    def close(self) -> None:
        self._loop.remove_reader(self._descriptor)
        os.close(self._descriptor)

    def _read(self) -> None:
        if data := os.read(self._descriptor, 65536):
            self.stream.feed_data(data)
        else:
            self._loop.remove_reader(self._descriptor)
            self.stream.feed_eof()


class _ForkServer:
    """The host's side of `nekohost.worker.forkserver`."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "nekohost.worker.forkserver", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=harmless_environment(),
                start_new_session=True,  # Ctrl+C is for the host, which stops plugins in order.
            )
        self._socket.setblocking(False)
        self._answer: asyncio.Future[tuple[Family, asyncio.Future[int]]] | None = None
        self._mark = 0
        """Of the worker that was last asked for."""
        self._exits: dict[int, tuple[Family, asyncio.Future[int]]] = {}
        self.listening = asyncio.create_task(self._listen())

    @property
    def is_lost(self) -> bool:
        return self._socket.fileno() == -1

    async def start(
        self, python: Path | None, policy: Policy | None, link: int, output: int
    ) -> tuple[Family, asyncio.Future[int]]:
        self._mark = new_mark()
        command = spawn_command(python) if python else []
        request = json.dumps([self._mark, command, policy.encode() if policy else ""]).encode()
        socket.send_fds(self._socket, [request + b"\n"], [link, output])
        self._answer = asyncio.get_running_loop().create_future()
        return await self._answer

    async def close(self) -> None:
        self._process.kill()  # Every worker has been stopped, and it may still be importing.
        await self.listening

    async def _listen(self) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=self._socket.dup())
        try:
            async for line in reader:
                word, *numbers = line.split()
                self._on_report(word, *map(int, numbers))
        except ConnectionError:
            pass  # It died with a request unread, which the lines below report.
        writer.close()
        self._socket.close()
        await asyncio.to_thread(self._process.wait)
        # Nobody can report on its workers any more. They are restarted under a new server.
        for family, exited in self._exits.values():
            await asyncio.to_thread(kill_tree, family.leader)
            await asyncio.to_thread(family.kill)
            exited.set_result(-signal.SIGKILL)
        if self._answer and not self._answer.done():
            self._answer.set_exception(OSError("the fork server exited"))

    def _on_report(self, word: bytes, number: int, status: int = 0) -> None:
        if word == b"exited":
            self._exits.pop(number)[1].set_result(status)
            return
        assert self._answer is not None
        if word == b"failed":
            self._answer.set_exception(OSError(number, os.strerror(number)))
        else:
            exited = asyncio.get_running_loop().create_future()
            self._exits[number] = Family(number, self._mark), exited
            self._answer.set_result(self._exits[number])
