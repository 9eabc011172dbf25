"""Workers on Linux and macOS. A fork server is the parent of each, spawned ones too."""

import asyncio
import os
import socket
import sys
from dataclasses import replace
from pathlib import Path

from nekohost.host.running.processes.fork_server import Child, ForkServer  # type: ignore[attr-defined, unused-ignore]
from nekohost.host.running.processes.process import Process
from nekohost.host.running.processes.spawning import spawn_command
from nekohost.host.running.sharing import Sharing
from nekohost.wire.policy import Policy

if sys.platform == "linux":
    from nekohost.host.confinement.broker import attach_broker

assert sys.platform != "win32"


class Launcher:
    def __init__(self) -> None:
        self._lean = ForkServer.spawn()
        self._with_libraries: ForkServer | None = None
        self._replacing = asyncio.Lock()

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
        if self._with_libraries:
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
        return Process(family.leader, ours, output.stream, child.exited, child.kill, output.close)

    async def _fork(
        self, python: Path | None, policy: Policy | None, sharing: Sharing, *descriptors: int
    ) -> Child:
        encoded = policy.encode() if policy else ""
        if sharing.libraries and not python:
            server = await self._library_server()
            if child := await server.fork_sharing(sharing, *descriptors, policy=encoded):
                return child
        server, command = await self._lean_server(), spawn_command(python) if python else []
        return await server.fork(*descriptors, policy=encoded, command=command)

    async def _lean_server(self) -> ForkServer:
        while (lean := self._lean).is_lost:
            await lean.close()
            if self._lean is lean:
                self._lean = ForkServer.spawn()
        return lean

    async def _library_server(self) -> ForkServer:
        async with self._replacing:
            if self._with_libraries and self._with_libraries.is_lost:
                await self._with_libraries.close()
                self._with_libraries = None
            if not self._with_libraries:
                self._with_libraries = await (await self._lean_server()).fork_server()
            return self._with_libraries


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
