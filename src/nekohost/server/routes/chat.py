"""The companion: its chat, its history and its settings."""

import asyncio
import base64
from collections.abc import AsyncIterator
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response

from nekohost.companion import Companion
from nekohost.server.replies import replies, typed_event
from nekohost.server.routes.chat_replies import (
    CHAT_EVENTS,
    ChatPage,
    ChatReply,
    ChatSettings,
    ChatState,
    HistoryEvent,
    StateEvent,
    chat_event,
)
from nekohost.server.web import EventStream, Json, json_body, read_object, shaped
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB
from nekohost.wire.messages import Table

PAGE_ITEMS = 100
MAX_UNSENT_BYTES = 8 * MIB


async def _companion_of(request: Request) -> Companion:
    companion: Companion = request.app.state.companion
    return companion


CurrentCompanion = Annotated[Companion, Depends(_companion_of)]
router = APIRouter(prefix="/api/chat", tags=["Chat"])


class ChatMessage(msgspec.Struct):
    text: str = ""
    images: list[str] = []


@router.post("", openapi_extra=json_body(ChatMessage))
@replies(ChatReply)
async def chat(request: Request, companion: CurrentCompanion) -> Json:
    """Replies `{reply}` when the turn ends. Each image is base64, or a data URL."""
    message = shaped(await read_object(request), ChatMessage)
    try:
        images = [base64.b64decode(image.rpartition(",")[2]) for image in message.images]
    except ValueError as error:
        raise HostError(Code.MALFORMED_BODY, f"Each image must be in base64: {error}.") from error
    return Json(ChatReply(await companion.say(message.text, images)))


@router.post("/stop")
@replies(ChatState)
async def stop_turn(companion: CurrentCompanion) -> Json:
    await companion.stop()
    return Json(ChatState(**companion.state()))


@router.get("/history")
@replies(ChatPage)
async def read_history(
    companion: CurrentCompanion,
    before: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = PAGE_ITEMS,
) -> Json:
    """The last items before the id `before`, oldest first."""
    return Json(_page(companion, limit, before))


@router.delete("/history")
@replies(ChatPage)
async def clear_history(companion: CurrentCompanion) -> Json:
    await companion.clear()
    return Json(_page(companion))


@router.get("/media/{media_id}")
async def read_media(media_id: str, companion: CurrentCompanion) -> Response:
    data, mime = companion.feed.transcript.media(media_id)
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, max-age=3600"}
    return Response(data, media_type=mime, headers=headers)


@router.get("/events", response_class=EventStream)
@replies(*CHAT_EVENTS)
async def follow_chat(companion: CurrentCompanion) -> EventStream:
    """Server-sent events: `history` and `state` first, then `item`, `delta` and `state`."""
    return EventStream(_events(companion))


@router.get("/settings")
@replies(ChatSettings)
async def read_settings(companion: CurrentCompanion) -> Json:
    """The key is never among them."""
    return Json(ChatSettings(**companion.settings.view()))


@router.patch("/settings", openapi_extra=json_body())
@replies(ChatSettings)
async def change_settings(request: Request, companion: CurrentCompanion) -> Json:
    await companion.configure(await read_object(request))
    return Json(ChatSettings(**companion.settings.view()))


@router.post("/settings/test", openapi_extra=json_body())
@replies(ChatReply)
async def try_settings(request: Request, companion: CurrentCompanion) -> Json:
    """Greet the model with these changes to the settings, which are not saved."""
    return Json(ChatReply(await companion.test_connection(await read_object(request))))


def _page(companion: Companion, limit: int = PAGE_ITEMS, before: int | None = None) -> ChatPage:
    items = companion.feed.page(limit + 1, before)
    return ChatPage(items[-limit:], len(items) > limit)


async def _events(companion: Companion) -> AsyncIterator[bytes]:
    """A viewer that falls far behind starts again from the history."""
    unsent = bytearray()
    arrived = asyncio.Event()

    def on_event(news: Table) -> None:
        if len(unsent) < MAX_UNSENT_BYTES:
            unsent.extend(typed_event(chat_event(news)))
            arrived.set()

    with companion.feed.events.connected(on_event):
        yield _opening_events(companion)
        while await arrived.wait():
            batch = bytes(unsent) if len(unsent) < MAX_UNSENT_BYTES else _opening_events(companion)
            unsent.clear()
            arrived.clear()
            yield batch


def _opening_events(companion: Companion) -> bytes:
    try:
        page = _page(companion)
        history = HistoryEvent(page.items, page.has_earlier)
    except HostError as error:
        history = HistoryEvent([], problem=error.message)
    return typed_event(history) + typed_event(StateEvent(**companion.state()))
