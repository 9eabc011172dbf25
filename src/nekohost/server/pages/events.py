"""The stream of events that a plugin's pages listen to, and what feeds it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import APIRouter, Request
from msgspec import Struct

from nekohost.host import Host, Run
from nekohost.host.calls.runs import RunStatus
from nekohost.server.replies import replies
from nekohost.server.web import EventStream, Json, NamedPlugin, event, read_body
from nekohost.support.errors import HostError
from nekohost.support.sizes import MIB
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json

MAX_PUSH_BYTES = MIB
BUFFERED_EVENTS = 100
KEEPALIVE_SECONDS = 15
_CHOICES = {"style": ("catgirl", "narration"), "placement": ("scrolling", "top")}

router = APIRouter()


class PageGreeting(Struct, tag="hello"):
    lanes: int = 12


class RunEnded(Struct, tag="run"):
    plugin_id: str
    run_id: str
    status: RunStatus


class PushOutcome(Struct, omit_defaults=True):
    """`queued` is how many pages are listening, and `error` is why a push was refused."""

    ok: bool
    queued: int | None = None
    error: str | None = None


class _Reader:
    def __init__(self, plugin_id: str) -> None:
        self.plugin_id = plugin_id
        self.frames = deque([event(PageGreeting())], BUFFERED_EVENTS)
        self.woken = asyncio.Event()

    def offer(self, frame: bytes) -> None:
        self.frames.append(frame)
        self.woken.set()

    def note_run(self, run: Run) -> None:
        if run.plugin_id == self.plugin_id and run.finished_at is not None:
            self.offer(event(RunEnded(run.plugin_id, run.id, run.status)))


class PageEvents:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._readers: set[_Reader] = set()

    def publish(self, plugin_id: str, pushed: Table) -> int:
        """Returns how many pages are listening."""
        frame = event(pushed)
        readers = [reader for reader in self._readers if reader.plugin_id == plugin_id]
        for reader in readers:
            reader.offer(frame)
        return len(readers)

    async def stream(self, plugin_id: str) -> AsyncIterator[bytes]:
        reader = _Reader(plugin_id)
        self._readers.add(reader)
        try:
            with self._host.signals.run_changed.connected(reader.note_run):
                while True:
                    if not reader.frames:
                        reader.woken.clear()
                        with suppress(TimeoutError):
                            async with asyncio.timeout(KEEPALIVE_SECONDS):
                                await reader.woken.wait()
                    yield reader.frames.popleft() if reader.frames else b": keepalive\n\n"
        finally:
            self._readers.discard(reader)


@router.get("/plugin/{plugin_id}/ui-api/events", response_class=EventStream)
@replies(PageGreeting, RunEnded, dict)
async def get_events(plugin: NamedPlugin, request: Request) -> EventStream:
    """Server-sent events: a greeting, then the plugin's pushes and the end of each of its runs."""
    return EventStream(request.app.state.page_events.stream(plugin.id))


@router.post("/plugin/{plugin_id}/ui-api/push")
@replies(PushOutcome)
async def push(plugin: NamedPlugin, request: Request) -> Json:
    """Sends plain text, or `{text, type, data, style, placement, avatar}`, to the open pages."""
    try:
        pushed = _read_push((await read_body(request, MAX_PUSH_BYTES)).decode())
    except HostError as error:
        return _refusal(error.message, 413)
    except UnicodeDecodeError:
        return _refusal("A push must be UTF-8.", 400)
    if not (isinstance(pushed.get("text"), str) and pushed["text"].strip()):
        return _refusal("A push needs text.", 400)
    return Json(PushOutcome(True, request.app.state.page_events.publish(plugin.id, pushed)))


def _refusal(reason: str, status: int) -> Json:
    return Json(PushOutcome(False, error=reason), status)


def _read_push(body: str) -> Table:
    given = None
    with suppress(*UNENCODABLE):
        given = from_json(body)
    if not isinstance(given, dict):
        return {"text": body}
    free = {key: given[key] for key in ("text", "type", "data", "avatar") if key in given}
    return free | {key: given[key] for key, known in _CHOICES.items() if given.get(key) in known}
