"""The inbox of what the user has not yet seen."""

from fastapi import APIRouter, Request, Response
from msgspec import Struct

from nekohost.companion.inbox import InboxItem
from nekohost.server.replies import replies
from nekohost.server.routes.chat import CurrentCompanion
from nekohost.server.web import Json, json_body, read_object, shaped

router = APIRouter(prefix="/api/inbox", tags=["Chat"])


class InboxItems(Struct):
    items: list[InboxItem]


class ItemIds(Struct):
    ids: list[str]


@router.get("")
@replies(InboxItems)
async def read_inbox(companion: CurrentCompanion) -> Json:
    """Oldest first."""
    return Json(InboxItems(list(companion.inbox.items.values())))


@router.post("/seen", status_code=204, openapi_extra=json_body(ItemIds))
async def mark_seen(request: Request, companion: CurrentCompanion) -> Response:
    companion.inbox.mark_seen(shaped(await read_object(request), ItemIds).ids)
    return Response(status_code=204)


@router.post("/dismiss", status_code=204, openapi_extra=json_body(ItemIds))
async def dismiss(request: Request, companion: CurrentCompanion) -> Response:
    companion.inbox.dismiss(shaped(await read_object(request), ItemIds).ids)
    return Response(status_code=204)
