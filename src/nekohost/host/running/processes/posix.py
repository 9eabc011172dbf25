"""Workers on Linux and macOS. A fork server is the parent of each, spawned ones too."""

import asyncio
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from nekohost.host.running.processes.fork_server import Child, ForkServer  # type: ignore[attr-defined, unused-ignore]
from nekohost.host.running.processes.process import Process
from nekohost.host.running.processes.spawning import spawn_command
from nekohost.host.running.sharing import Sharing
from nekohost.support.process_family import has_firm_marks  # type: ignore[attr-defined, unused-ignore]
from nekohost.wire.policy import Policy

if sys.platform == "linux":
    from nekohost.host.confinement.broker import attach_broker

assert sys.platform != "win32"


class Launcher:
    def __init__(self) -> None:
        async def spawn() -> ForkServer:
            return ForkServer.spawn()

        async def fork() -> ForkServer:
            return await (await self._lean.running()).fork_server()

        self._lean = _KeptServer(spawn, ForkServer.spawn())
        self._with_libraries = _KeptServer(fork)

    async def launch(self, python: Path | None, policy: Policy | None, sharing: Sharing) -> Process:
        """Fork a worker, or spawn one with `python`. Raises `OSError`."""
        if sys.platform == "darwin":  # Its system libraries may crash after a fork with no exec.
            python = python or Path(sys.executable)
        try:
            return await self._launch(python, policy, sharing)
        except OSError:
            # Its server may have died, even of a library's import. The lean one imports none.
            return await self._launch(python, policy, replace(sharing, libraries=frozenset()))

    async def close(self) -> None:
        await self._with_libraries.close()
        await self._lean.close()

    async def _launch(
        self, python: Path | None, policy: Policy | None, sharing: Sharing
    ) -> Process:
        ours, theirs = socket.socketpair()
        readable, writable = os.pipe()
        try:
            child = await self._fork(python, policy, sharing, theirs.fileno(), writable)
        except BaseException:
            ours.close()
            os.close(readable)
            raise
        finally:
            theirs.close()
            os.close(writable)

        family, output = child.family, _Output(readable)
        if policy and policy.kernel.has_broker:
            await attach_broker(ours, policy, family)  # type: ignore[name-defined, unused-ignore]
        is_sealed = policy and policy.kernel.landlock and has_firm_marks()
        kill = child.kill_leader if is_sealed else child.kill
        return Process(family.leader, ours, output.stream, child.exited, kill, output.close)

    async def _fork(
        self, python: Path | None, policy: Policy | None, sharing: Sharing, *descriptors: int
    ) -> Child:
        encoded = policy.encode() if policy else ""
        if sharing.libraries and not python:
            server = await self._with_libraries.running()
            if child := await server.fork_sharing(sharing, *descriptors, policy=encoded):
                return child
        server, command = await self._lean.running(), spawn_command(python) if python else []
        return await server.fork(*descriptors, policy=encoded, command=command)


class _KeptServer:
    """A fork server that is started when it is needed, and again whenever it is lost."""

    def __init__(
        self, start: Callable[[], Awaitable[ForkServer]], started: ForkServer | None = None
    ) -> None:
        self._start = start
        self._server = started
        self._starting = asyncio.Lock()

    async def running(self) -> ForkServer:
        async with self._starting:
            if not self._server or self._server.is_lost:
                await self.close()
                self._server = await self._start()
            return self._server

    async def close(self) -> None:
        if self._server:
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
