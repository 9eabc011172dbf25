"""One life of one plugin's process: its connection, its output, and its end."""

import asyncio
import codecs
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.host.running.processes import Process
from nekohost.host.running.responsiveness import Responsiveness
from nekohost.support.errors import Code, HostError
from nekohost.wire.connection import Connection
from nekohost.wire.limits import MAX_LOG_CHARACTERS
from nekohost.wire.messages import Hello, Launch, Loaded, Notice, Problem, Request, Stalled

_LAST_OUTPUT_CHARACTERS = 4000
_LAST_WORDS_SECONDS = 0.05
"""How long to keep reading from a dead process, whose children may hold its socket open."""


class Worker:
    def __init__(
        self,
        plugin: Plugin,
        process: Process,
        launch: Launch,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
    ) -> None:
        self.process = process
        self.connection = Connection(self._serve, self._hear, self._lose)
        self.loaded: asyncio.Future[Loaded | None] = asyncio.get_running_loop().create_future()
        """None if the process ended first."""
        self.responsiveness = Responsiveness(plugin.id, self.connection, self._on_stall)
        self.startup_problem: Problem | None = None
        """What its `startup` raised, if it runs all the same."""
        self.lost = asyncio.Event()
        self.cause_of_death = ""
        """Set by whoever kills it."""
        self.last_output = ""
        """The end of what it printed, which explains most sudden deaths."""
        self._plugin = plugin
        self._launch = launch
        self._on_request = on_request
        self._on_notice = on_notice
        self._ending = f"Plugin '{plugin.id}' exited before it answered. See its log."
        self._logging = asyncio.create_task(self._log_output())

    async def connect(self) -> None:
        loop = asyncio.get_running_loop()
        await loop.create_connection(lambda: self.connection, sock=self.process.socket)
        self.process.exited.add_done_callback(
            lambda _: loop.call_later(_LAST_WORDS_SECONDS, self.connection.abort)
        )

    def expect_end(self, reason: str) -> None:
        """Say what callers should hear if the process ends before it answers them."""
        self._ending = reason

    async def end(self) -> str:
        """Kill the process and its children, and describe how it ended."""
        if self.lost.is_set():
            await asyncio.wait([self.process.exited], timeout=_LAST_WORDS_SECONDS)
        await self.process.kill()
        status = await self.process.exited
        await self.lost.wait()
        await asyncio.wait([self._logging], timeout=_LAST_WORDS_SECONDS)
        self._logging.cancel()
        self.process.release()
        if self.cause_of_death:
            return self.cause_of_death
        with suppress(ValueError):
            return f"was killed by {signal.Signals(-status).name}"
        return f"exited with status {status}"

    def _serve(self, request: Request[Any]) -> Awaitable[object]:
        return self._greet() if isinstance(request, Hello) else self._on_request(request)

    async def _greet(self) -> Launch:
        return self._launch

    def _hear(self, notice: Notice) -> None:
        if isinstance(notice, Stalled):
            self.responsiveness.on_stalled(notice)
        elif not isinstance(notice, Loaded):
            self._on_notice(notice)
        elif not self.loaded.done():
            self.loaded.set_result(notice)

    def _on_stall(self, stall: Problem | None) -> None:
        plugin = self._plugin
        if stall and plugin.is_up:
            plugin.log.note("WARNING", f"{stall.message}\n{stall.traceback}".strip())
            plugin.set_status(Status.UNRESPONSIVE, stall)
        elif plugin.status is Status.UNRESPONSIVE:
            plugin.set_status(Status.RUNNING, self.startup_problem)

    def _lose(self, violation: HostError | None) -> None:
        if violation:
            self._plugin.log.note("ERROR", f"The plugin broke the protocol: {violation}")
        self.lost.set()
        if not self.loaded.done():
            self.loaded.set_result(None)
        if self._plugin.is_up:
            self._plugin.set_status(Status.STARTING)  # So that the very next call waits.
        self.connection.peer.close(HostError(Code.NOT_READY, self._ending))

    async def _log_output(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        while chunk := await self.process.output.read(MAX_LOG_CHARACTERS):
            text = decoder.decode(chunk).replace("\r\n", "\n")
            self.last_output = (self.last_output + text)[-_LAST_OUTPUT_CHARACTERS:]
            if text := text.strip("\n"):
                self._plugin.log.note("INFO", text, source="output")
