"""The manager tells the host its language."""

from fastapi import APIRouter, Request
from msgspec import Struct

from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, json_body, read_object, shaped

router = APIRouter()


class LocaleChoice(Struct):
    locale: str
    chosen: bool = True
    """False if it is only the browser's language, which does not replace a choice."""


class LocaleInUse(Struct):
    locale: str


@router.put("/api/locale", openapi_extra=json_body(LocaleChoice))
@replies(LocaleInUse)
async def set_locale(host: CurrentHost, request: Request) -> Json:
    """Sets the user's language, which plugins see as `ctx.locale`. A choice is remembered."""
    choice = shaped(await read_object(request), LocaleChoice)
    if choice.chosen:
        await host.locale.choose(choice.locale)
    else:
        host.locale.suggest(choice.locale)
    return Json(LocaleInUse(host.conversation.names.locale))
