"""The loopback port at which an editor reaches debugpy in one plugin's worker.

The port outlasts each worker, and a worker outlasts each editor that attaches to it.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.host.services.debugging.dap import DapReader, encode
from nekohost.host.services.debugging.peers import STRANGER, is_the_user
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import KIB
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.wire.messages import Problem, Table

_LOOPBACK = "127.0.0.1"
_HARMLESS_EVENTS = (
    *("initialized", "stopped", "continued", "exited", "thread", "output"),
    *("breakpoint", "module", "process"),
)
"""Other events, and any request, could have the editor run a program for the plugin."""


class _Session:
    """Of one worker."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin, self.link = plugin, plugin.link
        self.to_worker = asyncio.Queue[bytes]()
        self.from_worker = DapReader()
        self.editor: asyncio.StreamWriter | None = None

    def tell_editor(self, message: Table) -> None:
        if self.editor and not self.editor.is_closing():
            self.editor.write(encode(message))


class DebugPort:
    def __init__(self, plugin_id: str) -> None:
        self.plugin_id = plugin_id
        self._address = ""
        self._session: _Session | None = None
        self._has_session = asyncio.Event()
        self._editors = Tasks()

    @asynccontextmanager
    async def listening(self, port: int) -> AsyncIterator[None]:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._editors.spawn(self._serve_editor(reader, writer))

        try:
            server = await asyncio.start_server(accept, _LOOPBACK, port)
        except (OSError, OverflowError) as error:
            message = (
                f"The debugger cannot listen on port {port}. Choose another with --debug-port."
            )
            raise HostError(Code.VALIDATION_ERROR, f"{message} ({error})") from error
        self._address = f"{_LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        with closing(server):
            try:
                yield
            finally:
                await cancel_all(self._editors)

    async def read(self, plugin: Plugin) -> bytes:
        """The editor's next message. A worker's first read comes before it imports the plugin."""
        self.on_plugin_changed(plugin)
        if (session := self._session) is None:
            session = self._session = _Session(plugin)
            self._has_session.set()
            plugin.link.is_debugged = True
            waiting = f"It waits for a debugger to attach to {self._address}."
            plugin.log.note("INFO", waiting)
            if plugin.is_starting:
                plugin.set_status(Status.STARTING, Problem(waiting))
        return await session.to_worker.get()

    def write(self, plugin: Plugin, data: bytes) -> None:
        if (session := self._session) and session.link is plugin.link:
            try:
                for message in filter(_is_for_editor, session.from_worker.feed(data)):
                    session.tell_editor(message)
            except (ValueError, RecursionError) as error:
                session.from_worker = DapReader()
                plugin.log.note("WARNING", f"Its debugger sent what cannot be read: {error}.")

    def on_plugin_changed(self, plugin: Plugin) -> None:
        """When a worker has ended, ask the editor to attach again if another is to follow."""
        if (
            (session := self._session)
            and session.plugin is plugin
            and session.link is not plugin.link
        ):
            self._session = None
            self._has_session.clear()
            body = {"restart": True} if plugin.is_starting else {}
            session.tell_editor({"type": "event", "event": "terminated", "body": body})

    async def _serve_editor(
        self, reader: asyncio.StreamReader, editor: asyncio.StreamWriter
    ) -> None:
        session = None
        with closing(editor), suppress(ConnectionError, ValueError, RecursionError):
            try:
                async for request in _requests(reader):
                    if request.get("command") == "disconnect":
                        editor.write(_response(request))
                        return
                    if not (session or await is_the_user(editor)):
                        editor.write(_response(request, STRANGER))
                        return
                    session = session or await self._attach(editor)
                    if session is None:
                        editor.write(_response(request, "Another debugger is attached already."))
                        return
                    if session is self._session:
                        session.to_worker.put_nowait(encode(request))
                    else:
                        editor.write(_response(request, "The plugin's process has ended."))
            finally:
                if session:  # However the editor has left, this lets the plugin run on.
                    session.editor = None
                    detach = {"type": "request", "command": "disconnect", "arguments": {}}
                    session.to_worker.put_nowait(encode(detach))

    async def _attach(self, editor: asyncio.StreamWriter) -> _Session | None:
        while (session := self._session) is None:
            await self._has_session.wait()
        if session.editor:
            return None
        session.editor = editor
        if session.plugin.is_starting:
            session.plugin.set_status(Status.STARTING)
        return session


async def _requests(reader: asyncio.StreamReader) -> AsyncIterator[Table]:
    messages = DapReader()
    while data := await reader.read(64 * KIB):
        for message in messages.feed(data):
            yield message


def _response(request: Table, failure: str = "") -> bytes:
    about = {"request_seq": request.get("seq"), "command": request.get("command")}
    return encode({"type": "response", **about, "success": not failure, "message": failure})


def _is_for_editor(message: Table) -> bool:
    if message.get("type") == "response":
        return message.get("command") != "disconnect"  # That one has been answered here.
    return message.get("type") == "event" and message.get("event") in _HARMLESS_EVENTS
