"""The host's side of `nekohost.worker.forkserver`."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from nekohost.host.running.sharing import Sharing
from nekohost.support.environment import harmless_environment
from nekohost.support.process_family import Family, new_mark  # type: ignore[attr-defined, unused-ignore]
from nekohost.support.process_tree import kill_tree
from nekohost.support.tasks import Tasks, awake_timeout

assert sys.platform != "win32"

ANSWER_SECONDS = 60
"""A server that is silent for this long is replaced. Importing a library may take many seconds."""


class Child(NamedTuple):
    family: Family
    exited: asyncio.Future[int]

    async def kill(self) -> None:
        # The fork server kills the rest of its family before it reports the exit.
        if not self.exited.done():  # After that, the number may be another process's.
            await asyncio.to_thread(kill_tree, self.family.leader)

    async def kill_leader(self) -> None:
        """Enough if no descendant can leave the family. It spares a look at every process."""
        if not self.exited.done():
            with suppress(ProcessLookupError):
                os.kill(self.family.leader, signal.SIGKILL)


class ForkServer:
    def __init__(self, link: socket.socket, end: Callable[[], Awaitable[object]]) -> None:
        """`end` kills its process and waits for that."""
        self._socket = link
        self._socket.setblocking(False)
        self._end = end
        self._one_at_a_time = asyncio.Lock()
        self._answer: asyncio.Future[Child | OSError | None] | None = None
        self._mark = 0
        """Of the child that was last asked for."""
        self._children: dict[int, Child] = {}
        self._asked_for: set[str] = set()
        self._libraries: set[str] = set()
        self._looked_for: set[str] = set()
        """The top-level modules that importing those libraries has looked for."""
        self._unread = b""
        self._loop = asyncio.get_running_loop()
        self._tasks = Tasks()
        self._is_gone = asyncio.Event()
        """Set once its process and all its children have ended."""
        # Not a task: `asyncio.run` cancels them all at once, and workers have yet to stop then.
        self._loop.add_reader(link.fileno(), self._read)

    @classmethod
    def spawn(cls) -> "ForkServer":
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

    async def fork(self, *descriptors: int, **request: object) -> Child:
        """`request` holds fields of the server's `Fork`. Raises `OSError`."""
        async with self._one_at_a_time:
            return await self._fork(descriptors, request)

    async def fork_sharing(
        self, sharing: Sharing, *descriptors: int, **request: object
    ) -> Child | None:
        """Import a plugin's libraries first. None if the plugin's own modules would be hidden."""
        async with self._one_at_a_time:
            # A library that is imported only later may never be. One such plugin proves little.
            wanted = sharing.at_load | sharing.libraries & self._asked_for
            self._asked_for |= sharing.libraries
            for library in sorted(wanted - self._libraries):
                if self._looked_for.isdisjoint(sharing.own_modules):
                    await self._ask({"library": library})
                    self._libraries.add(library)
            is_fit = self._looked_for.isdisjoint(sharing.own_modules)
            return await self._fork(descriptors, request) if is_fit else None

    async def fork_server(self) -> "ForkServer":
        ours, theirs = socket.socketpair()
        with ours, theirs:
            child = await self.fork(theirs.fileno(), is_server=True)

            async def end() -> None:
                await child.kill()
                await asyncio.shield(child.exited)

            return ForkServer(ours.dup(), end)

    async def close(self) -> None:
        """Children that are still running end with it."""
        await self._end()  # It may still be importing, and so not notice a closed socket.
        await self._is_gone.wait()

    async def _fork(self, descriptors: Sequence[int], request: dict[str, object]) -> Child:
        child = await self._ask({"mark": new_mark(), **request}, descriptors)
        assert child is not None
        return child

    async def _ask(self, request: dict[str, Any], descriptors: Sequence[int] = ()) -> Child | None:
        try:
            async with awake_timeout(ANSWER_SECONDS):
                return await self._exchange(request, descriptors)
        except TimeoutError:
            await self.close()
            raise OSError("the fork server did not answer") from None

    async def _exchange(self, request: dict[str, Any], descriptors: Sequence[int]) -> Child | None:
        if self._answer:
            await asyncio.shield(self._answer)  # Whoever asked for it may have been cancelled.
        if self.is_lost:
            raise OSError("the fork server exited")
        line, self._mark = json.dumps(request).encode() + b"\n", request.get("mark", 0)
        with suppress(ConnectionError):  # It has died, which `_read` is about to find.
            line = line[socket.send_fds(self._socket, [line], descriptors) :]
        self._answer = self._loop.create_future()
        if line:  # More than the socket holds, which on macOS is 8 KiB.
            with suppress(ConnectionError), self._socket.dup() as link:
                await self._loop.sock_sendall(link, line)
        if isinstance(answer := await asyncio.shield(self._answer), OSError):
            raise answer
        return answer

    def _read(self) -> None:
        try:
            data = self._socket.recv(65536)
        except ConnectionError:  # It died with a request unread.
            data = b""
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._on_report(*line.decode().split())
        if not data:
            self._loop.remove_reader(self._socket.fileno())
            self._socket.close()
            self._tasks.spawn(self._end_children())

    async def _end_children(self) -> None:
        """Nobody can report on them any more. They are restarted under a new server."""
        try:
            await self._end()
            for child in self._children.values():
                await child.kill()
                await asyncio.to_thread(child.family.kill)
        finally:
            for child in self._children.values():
                child.exited.set_result(-signal.SIGKILL)
            if self._answer and not self._answer.done():
                self._answer.set_result(OSError("the fork server exited"))
            self._is_gone.set()

    def _on_report(self, kind: str, *words: str) -> None:
        if kind == "exited":
            self._children.pop(int(words[0])).exited.set_result(int(words[1]))
            return
        assert self._answer is not None
        if kind == "imported":
            self._looked_for.update(words)
            self._answer.set_result(None)
        elif kind == "failed":
            self._answer.set_result(OSError(code := int(words[0]), os.strerror(code)))
        else:
            pid, exited = int(words[0]), asyncio.get_running_loop().create_future()
            self._children[pid] = Child(Family(pid, self._mark), exited)
            self._answer.set_result(self._children[pid])
