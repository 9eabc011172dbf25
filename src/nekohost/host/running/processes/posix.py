"""Workers on Linux and macOS. A fork server is the parent of each, spawned ones too."""

import asyncio
import os
import socket
import sys
from pathlib import Path

from nekohost.host.running.processes.fork_server import ForkServer  # type: ignore[attr-defined, unused-ignore]
from nekohost.host.running.processes.process import Process
from nekohost.host.running.processes.spawning import spawn_command
from nekohost.host.running.sharing import Sharing
from nekohost.wire.policy import Policy

if sys.platform == "linux":
    from nekohost.host.confinement.broker import attach_broker

assert sys.platform != "win32"


class Launcher:
    def __init__(self) -> None:
        self._root = ForkServer.spawn()
        self._replacing = asyncio.Lock()

    async def launch(self, python: Path | None, policy: Policy | None, sharing: Sharing) -> Process:
        """Fork a worker, or spawn one with `python`. Raises `OSError`."""
        if sys.platform == "darwin":  # Its system libraries may crash after a fork with no exec.
            python = python or Path(sys.executable)
        async with self._replacing:
            if self._root.is_lost:
                await self._root.close()
                self._root = ForkServer.spawn()
        server = self._root if python else await self._root.best_for(sharing)
        ours, theirs = socket.socketpair()
        readable, writable = os.pipe()
        try:
            child = await server.fork(
                theirs.fileno(),
                writable,
                command=spawn_command(python) if python else [],
                policy=policy.encode() if policy else "",
            )
        except OSError:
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

    async def close(self) -> None:
        await self._root.close()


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
