"""One life of one plugin's process: its connection, its output, and its end."""

import asyncio
import codecs
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from nekohost.host.plugins.link import WorkerLink
from nekohost.host.plugins.logs import PluginLog
from nekohost.host.running.processes import Process
from nekohost.host.running.responsiveness import Responsiveness
from nekohost.support.activity import Activity, read_activity
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrase_of, phrased, with_phrase
from nekohost.wire import messages as m
from nekohost.wire.connection import Connection
from nekohost.wire.limits import MAX_LOG_CHARACTERS, SHUTDOWN_SECONDS

_LAST_OUTPUT_CHARACTERS = 4000
_LAST_WORDS_SECONDS = 0.05
"""How long to keep reading from a dead process, whose children may hold its socket open."""
_SIGNALS_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP")


class Worker(WorkerLink):
    pid: int

    def __init__(
        self,
        plugin_id: str,
        process: Process,
        launch: m.Launch,
        log: PluginLog,
        *,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
        on_stall: Callable[[m.Problem | None], object],
        on_lost: Callable[[], object],
    ) -> None:
        super().__init__(plugin_id)
        self.pid = process.pid
        self._connection = Connection(self._serve, self._route_notice, self._lose)
        self.responsiveness = Responsiveness(plugin_id, self._connection, on_stall)
        self.loaded: asyncio.Future[m.Loaded | None] = asyncio.get_running_loop().create_future()
        """None if the process ended first."""
        self.has_started = False
        self.startup_problem: m.Problem | None = None
        """What its `startup` raised, if it runs all the same."""
        self.lost = asyncio.Event()
        self.was_killed = False
        """Once it has ended: whether by a signal that says nothing about its code."""
        self.last_output = ""
        """The end of what it printed, which explains most sudden deaths."""
        self._process = process
        self.launch = launch
        self._log = log
        self._on_request = on_request
        self._on_notice = on_notice
        self._on_lost = on_lost
        self._reading_activity = asyncio.Lock()
        self._cause_of_death = ""
        self._unanswered = phrased(
            f"Plugin '{plugin_id}' exited before it answered. See its log.",
            "exited_unanswered",
            plugin=plugin_id,
        )
        """What callers hear if the process ends first."""
        self._logging = asyncio.create_task(self._log_output())

    def request(self, request: m.Request[m.R]) -> Awaitable[m.R]:
        return self._connection.request(request)

    def notify(self, notice: m.Notice) -> None:
        if self.loaded.done():
            self._connection.peer.notify(notice)

    def check_responsive(self) -> None:
        self.responsiveness.check()

    def set_reading(self, reading: bool) -> None:
        self._connection.set_reading(reading)

    async def connect(self) -> None:
        """Raises `OSError`. Call `end` either way."""
        loop = asyncio.get_running_loop()
        try:
            await loop.create_connection(lambda: self._connection, sock=self._process.socket)
        except BaseException:
            self._process.socket.close()
            self._lose(None)
            raise
        self._process.exited.add_done_callback(
            lambda _: loop.call_later(_LAST_WORDS_SECONDS, self._connection.abort)
        )

    async def kill(self, reason: str) -> None:
        """End the process at once. Its supervisor restarts it, as after any crash."""
        self._cause_of_death = reason
        self._unanswered = with_phrase(f"Plugin '{self.plugin_id}' {reason}.", phrase_of(reason))
        await self._process.kill()

    async def shut_down(self) -> bool:
        """Give a plugin that is running its chance to save and clean up. True if it took it."""
        if not self.has_started or self.lost.is_set():
            return False
        self._unanswered = phrased(
            f"Plugin '{self.plugin_id}' was stopped before it answered.",
            "stopped_unanswered",
            plugin=self.plugin_id,
        )
        try:
            async with self.timeout(SHUTDOWN_SECONDS):
                await self.request(m.Stop())
                return True
        except TimeoutError:
            warning = f"The plugin did not shut down within {SHUTDOWN_SECONDS:g} s, and is killed."
        except HostError as error:
            warning = f"The shutdown did not finish: {error}"
        self._log.note("WARNING", warning)
        return False

    async def end(self) -> str:
        """Kill the process and its children, and describe how it ended."""
        if self.lost.is_set():
            await asyncio.wait([self._process.exited], timeout=_LAST_WORDS_SECONDS)
        await self._process.kill()
        status = await asyncio.shield(self._process.exited)
        await self.lost.wait()
        await asyncio.wait([self._logging], timeout=_LAST_WORDS_SECONDS)
        self._logging.cancel()
        self._process.release()
        if self._cause_of_death:
            return self._cause_of_death
        with suppress(ValueError):
            name = signal.Signals(-status).name
            self.was_killed = name in _SIGNALS_FROM_OUTSIDE
            return phrased(f"was killed by {name}", "killed", signal=name)
        return phrased(f"exited with status {status}", "exited", status=status)

    def _serve(self, request: m.Request[Any]) -> Awaitable[object]:
        if isinstance(request, m.ReadActivity):
            return self._read_activity()
        return self._greet() if isinstance(request, m.Hello) else self._on_request(request)

    async def _read_activity(self) -> Activity:
        async with self._reading_activity:  # Or a plugin could hold all of the host's threads.
            return await asyncio.to_thread(read_activity)

    async def _greet(self) -> m.Launch:
        return self.launch

    def _route_notice(self, notice: m.Notice) -> None:
        if isinstance(notice, m.Stalled):
            self.responsiveness.on_stalled(notice)
        elif not isinstance(notice, m.Loaded):
            self._on_notice(notice)
        elif not self.loaded.done():
            self.loaded.set_result(notice)

    def _lose(self, violation: HostError | None) -> None:
        if violation:
            self._log.note("ERROR", f"The plugin broke the protocol: {violation}")
        self.lost.set()
        if not self.loaded.done():
            self.loaded.set_result(None)
        self._on_lost()
        self._connection.peer.close(HostError(Code.NOT_READY, self._unanswered))

    async def _log_output(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        while chunk := await self._process.output.read(MAX_LOG_CHARACTERS):
            text = decoder.decode(chunk).replace("\r\n", "\n")
            self.last_output = (self.last_output + text)[-_LAST_OUTPUT_CHARACTERS:]
            if text := text.strip("\n"):
                self._log.note("INFO", text, source="output")
