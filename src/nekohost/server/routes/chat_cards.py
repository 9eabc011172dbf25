"""Plugins' cards and views: their markup, and their buttons."""

import msgspec
from fastapi import APIRouter, Request, Response

from nekohost.host import Run
from nekohost.server.replies import replies
from nekohost.server.routes.chat import CurrentCompanion
from nekohost.server.web import CurrentHost, Json, json_body, read_object, shaped

router = APIRouter(prefix="/api/chat/cards/{plugin_id}/{card_id}", tags=["Chat"])


class CardMarkup(msgspec.Struct):
    """`html` and `css` are as the plugin wrote them, and so not safe to put in a page."""

    html: str
    css: str
    revision: int
    images: dict[str, str]
    """For the id in each `/media/<id>`, the address of the image."""


class CardButton(msgspec.Struct):
    label: str = ""
    tone: str = "default"
    confirm: bool | str = False
    """Whether to ask the user before pressing it, or the question."""


class CardPress(msgspec.Struct):
    key: str
    revision: int | None = None
    """That of the markup which the user saw. The press is refused if the actions are newer."""


class CardFeedback(msgspec.Struct):
    message: str


@router.get("")
@replies(CardMarkup)
async def read_card(
    plugin_id: str, card_id: str, host: CurrentHost, companion: CurrentCompanion
) -> Json:
    card = host.services.cards.require(plugin_id, card_id)
    return Json(CardMarkup(card.html, card.css, card.revision, companion.cards.images_of(card)))


@router.get("/button")
@replies(CardButton)
async def read_button(
    plugin_id: str, card_id: str, key: str, host: CurrentHost, locale: str = "en"
) -> Json:
    action = await host.services.cards.action_of(plugin_id, card_id, key, locale)
    if action is None:
        return Json(CardButton())
    return Json(CardButton(action["label"], action["tone"], action["confirm"]))


@router.post("/press", openapi_extra=json_body(CardPress))
@replies(CardFeedback)
async def press_button(plugin_id: str, card_id: str, request: Request, host: CurrentHost) -> Json:
    """Run the action that the card has under `key`. `message` is that of its result, or empty."""
    press = shaped(await read_object(request), CardPress)
    run = await host.services.cards.press(plugin_id, card_id, press.key, press.revision)
    return Json(feedback_of(run))


def feedback_of(run: Run) -> CardFeedback:
    match run.data():
        case {"message": str(message)}:
            return CardFeedback(message)
    return CardFeedback("")


@router.delete("", status_code=204)
async def close_card(plugin_id: str, card_id: str, host: CurrentHost) -> Response:
    """A view leaves. Of a card, the chat keeps the summary."""
    host.services.cards.close(plugin_id, card_id)
    return Response(status_code=204)
