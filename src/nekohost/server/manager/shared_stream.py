"""One event stream for all the tabs of a browser, which allows only six connections to a host."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

from fastapi import APIRouter, Request, Response
from msgspec import Struct

from nekohost.server.manager.events import HostEvents, Subscription, Topics
from nekohost.server.manager.journal import CurrentJournal
from nekohost.server.replies import replies
from nekohost.server.routes.chat import CurrentCompanion
from nekohost.server.web import CurrentHost, EventStream, event, read_object, shaped
from nekohost.support.errors import Code, HostError
from nekohost.support.ids import new_id

MAX_SUBSCRIPTIONS = 1000

router = APIRouter(prefix="/api/shared/events")


class StreamOpened(Struct, tag="opened"):
    stream_id: str


class Delivery(Struct, tag="delivery"):
    subscription: str
    events: HostEvents


class SharedStream:
    """Each tab has a `Subscription` of its own, and so its own topics and language."""

    def __init__(self, subscribe: Callable[[Topics], Subscription]) -> None:
        self._subscribe = subscribe
        self._relays: dict[str, asyncio.Task[None]] = {}
        self._outgoing: asyncio.Queue[bytes] = asyncio.Queue(maxsize=1)

    def carry(self, wanted: dict[str, Topics]) -> None:
        """Those that it carries already go on undisturbed."""
        for name in self._relays.keys() - wanted.keys():
            self._relays.pop(name).cancel()
        for name in wanted.keys() - self._relays.keys():
            self._relays[name] = asyncio.create_task(self._relay(name, wanted[name]))

    async def messages(self, open_streams: dict[str, "SharedStream"]) -> AsyncIterator[bytes]:
        stream_id = new_id()
        open_streams[stream_id] = self
        try:
            yield event(StreamOpened(stream_id))
            while True:
                yield await self._outgoing.get()
        finally:
            del open_streams[stream_id]
            self.carry({})

    async def _relay(self, name: str, topics: Topics) -> None:
        async with aclosing(self._subscribe(topics).__aiter__()) as news:
            async for events in news:
                await self._outgoing.put(event(Delivery(name, events)))


@router.get("", response_class=EventStream)
@replies(StreamOpened, Delivery)
async def open_shared_stream(
    request: Request, host: CurrentHost, journal: CurrentJournal, companion: CurrentCompanion
) -> EventStream:
    """Server-sent events: the stream's id, and then the events of each of its subscriptions."""
    stream = SharedStream(lambda topics: Subscription(host, journal, topics, companion))
    return EventStream(stream.messages(request.app.state.shared_streams))


@router.put("/{stream_id}", status_code=204)
async def set_subscriptions(stream_id: str, request: Request) -> Response:
    """The body maps a name for each subscription to the parameters of `GET /api/events`."""
    wanted = shaped(await read_object(request), dict[str, Topics])
    if len(wanted) > MAX_SUBSCRIPTIONS:
        message = f"A stream carries at most {MAX_SUBSCRIPTIONS:,} subscriptions."
        raise HostError(Code.TOO_LARGE, message)
    stream: SharedStream | None = request.app.state.shared_streams.get(stream_id)
    if stream is None:
        raise HostError(Code.NOT_FOUND, "That stream has ended. Open another.")
    stream.carry(wanted)
    return Response(status_code=204)
