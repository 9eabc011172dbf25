"""The host's side of `nekohost.worker.forkserver`.

The servers form a tree. Its root has imported the SDK, and each other server is a fork of its
parent that has imported one more of the host's libraries.
"""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from nekohost.host.running.sharing import Sharing
from nekohost.support.environment import harmless_environment
from nekohost.support.process_family import Family, new_mark  # type: ignore[attr-defined, unused-ignore]
from nekohost.support.process_tree import kill_tree

assert sys.platform != "win32"


class Child(NamedTuple):
    family: Family
    exited: asyncio.Future[int]

    async def kill(self) -> None:
        # The fork server kills the rest of its family before it reports the exit.
        if not self.exited.done():  # After that, the number may be another process's.
            await asyncio.to_thread(kill_tree, self.family.leader)


class ForkServer:
    def __init__(self, link: socket.socket, end: Callable[[], Awaitable[object]]) -> None:
        """`end` kills its process and waits for that."""
        self._socket = link
        self._socket.setblocking(False)
        self._end = end
        self._one_at_a_time = asyncio.Lock()
        self._answer: asyncio.Future[Child] | None = None
        self._mark = 0
        """Of the child that was last asked for."""
        self._children: dict[int, Child] = {}
        self._branches: dict[str, ForkServer] = {}
        self._branching = asyncio.Lock()
        self._looked_for: set[str] = set()
        """The top-level modules that importing its library has looked for."""
        self._has_imported = asyncio.Event()
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    def spawn(cls) -> "ForkServer":
        """The root of a tree."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "nekohost.worker.forkserver", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=harmless_environment(),
                start_new_session=True,  # Ctrl+C is for the host, which stops plugins in order.
            )

        async def end() -> None:
            process.kill()
            await asyncio.to_thread(process.wait)

        return cls(ours, end)

    @property
    def is_lost(self) -> bool:
        return self._socket.fileno() == -1

    async def best_for(self, sharing: Sharing) -> "ForkServer":
        """This server or one below it. A worker imports for itself what that one lacks."""
        server = self
        for library in sharing.libraries:
            branch = await server._branch(library)
            await branch._has_imported.wait()
            if not branch.is_lost and branch._looked_for.isdisjoint(sharing.own_modules):
                server = branch
        return server

    async def fork(self, *descriptors: int, **request: object) -> Child:
        """`request` holds fields of the server's `Request`. Raises `OSError`."""
        async with self._one_at_a_time:
            if self.is_lost:
                raise OSError("the fork server exited")
            self._mark = new_mark()
            line = json.dumps({"mark": self._mark, **request}).encode() + b"\n"
            socket.send_fds(self._socket, [line], descriptors)
            self._answer = asyncio.get_running_loop().create_future()
            return await self._answer

    async def close(self) -> None:
        """Call this once its workers are stopped, or it is lost."""
        await asyncio.gather(*(branch.close() for branch in self._branches.values()))
        await self._end()  # It may still be importing, and so not notice a closed socket.
        await asyncio.shield(self._listening)

    async def _branch(self, library: str) -> "ForkServer":
        async with self._branching:
            if library not in self._branches or self._branches[library].is_lost:
                self._branches[library] = await self._fork_server(library)
            return self._branches[library]

    async def _fork_server(self, library: str) -> "ForkServer":
        ours, theirs = socket.socketpair()
        with ours, theirs:
            child = await self.fork(theirs.fileno(), library=library)

            async def end() -> None:
                await child.kill()
                await asyncio.shield(child.exited)

            return ForkServer(ours.dup(), end)

    async def _listen(self) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=self._socket.dup())
        with suppress(ConnectionError):  # It died with a request unread, as reported below.
            async for line in reader:
                self._on_report(*line.decode().split())
        writer.close()
        self._socket.close()
        self._has_imported.set()
        await self._end()
        # Nobody can report on its children any more. They are restarted under a new server.
        for child in self._children.values():
            await child.kill()
            await asyncio.to_thread(child.family.kill)
            child.exited.set_result(-signal.SIGKILL)
        if self._answer and not self._answer.done():
            self._answer.set_exception(OSError("the fork server exited"))

    def _on_report(self, kind: str, *words: str) -> None:
        if kind == "imported":
            self._looked_for = set(words)
            self._has_imported.set()
            return
        number = int(words[0])
        if kind == "exited":
            self._children.pop(number).exited.set_result(int(words[1]))
            return
        assert self._answer is not None
        if kind == "failed":
            self._answer.set_exception(OSError(number, os.strerror(number)))
        else:
            exited = asyncio.get_running_loop().create_future()
            self._children[number] = Child(Family(number, self._mark), exited)
            self._answer.set_result(self._children[number])
