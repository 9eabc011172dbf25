"""The companion: its chat, its history and its settings."""

import asyncio
import base64
from collections.abc import AsyncIterator
from typing import Annotated, get_args

import msgspec
from fastapi import APIRouter, Query, Request, Response

from nekohost.companion import Companion
from nekohost.companion.events import ChatEvent, ChatPage, ChatState
from nekohost.companion.feed import PAGE_ITEMS
from nekohost.companion.settings import Settings
from nekohost.companion.viewer import Viewer
from nekohost.models import SavedModel
from nekohost.server.replies import replies
from nekohost.server.web import EventStream, Json, event, from_state, json_body, read_object, shaped
from nekohost.support.errors import Code, HostError

CurrentCompanion = Annotated[Companion, from_state("companion")]
router = APIRouter(prefix="/api/chat", tags=["Chat"])


class ChatMessage(msgspec.Struct):
    text: str = ""
    images: list[str] = []
    wait: bool = True


class ChatReply(msgspec.Struct):
    reply: str


MODEL_FIELDS = [
    ("has_key", bool),
    ("locked", dict[str, str]),
    *(field for field in SavedModel.__annotations__.items() if field[0] != "key"),
]
ChatSettings = msgspec.defstruct("ChatSettings", [*Settings.__annotations__.items(), *MODEL_FIELDS])


@router.post("", openapi_extra=json_body(ChatMessage))
@replies(ChatReply)
async def chat(request: Request, companion: CurrentCompanion) -> Json:
    """Replies `{reply}` when the turn ends. Each image is base64, or a data URL.

    With `wait` false, it replies as soon as the message is stored, and `reply` is empty.
    """
    message = shaped(await read_object(request), ChatMessage)
    try:
        images = [base64.b64decode(image.rpartition(",")[2]) for image in message.images]
    except ValueError as error:
        raise HostError(Code.MALFORMED_BODY, f"Each image must be in base64: {error}.") from error
    if message.wait:
        return Json(ChatReply(await companion.say(message.text, images)))
    await companion.send(message.text, images)
    return Json(ChatReply(""))


@router.post("/retry", status_code=204)
async def retry_message(companion: CurrentCompanion) -> Response:
    """Send the message whose turn has just failed again. The reply comes as events."""
    await companion.retry()
    return Response(status_code=204)


@router.post("/stop")
@replies(ChatState)
async def stop_turn(companion: CurrentCompanion) -> Json:
    await companion.stop()
    return Json(companion.state())


@router.get("/history")
@replies(ChatPage)
async def read_history(
    companion: CurrentCompanion,
    before: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = PAGE_ITEMS,
) -> Json:
    """The last items before the id `before`, oldest first."""
    return Json(companion.feed.latest(limit, before))


@router.delete("/history")
@replies(ChatPage)
async def clear_history(companion: CurrentCompanion) -> Json:
    await companion.clear()
    return Json(companion.feed.latest())


@router.get("/media/{media_id}")
async def read_media(media_id: str, companion: CurrentCompanion) -> Response:
    data, mime = companion.feed.transcript.media(media_id)
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, max-age=3600"}
    return Response(data, media_type=mime, headers=headers)


@router.get("/events", response_class=EventStream)
@replies(*get_args(ChatEvent))
async def follow_chat(companion: CurrentCompanion) -> EventStream:
    """Server-sent events: `history` and `state` first, then `item`, `delta`, `card`, `state`."""
    return EventStream(_events(companion))


@router.get("/settings")
@replies(ChatSettings)
async def read_settings(companion: CurrentCompanion) -> Json:
    """The character's and its model's. The key is never among them."""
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


async def _events(companion: Companion) -> AsyncIterator[bytes]:
    arrived = asyncio.Event()
    with Viewer(companion, arrived.set).following() as viewer:
        while True:
            arrived.clear()
            yield b"".join(map(event, viewer.take()))
            await arrived.wait()
