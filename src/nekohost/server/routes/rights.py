"""What each plugin may do."""

import msgspec
from fastapi import APIRouter, Request

from nekohost.host.plugins.rights_views import RightsView, rights_of
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped

router = APIRouter(prefix="/api/plugins/{plugin_id}/rights", tags=["Rights"])


class RightsChange(msgspec.Struct, forbid_unknown_fields=True):
    allow: list[str] = []
    deny: list[str] = []


@router.get("")
@replies(RightsView)
async def read_rights(plugin: NamedPlugin, locale: str | None = None) -> Json:
    """What it may do, what the user has denied it, and what it has been refused lately."""
    return Json(rights_of(plugin, locale))


@router.patch("", openapi_extra=json_body(RightsChange))
@replies(RightsView)
async def change_rights(
    plugin: NamedPlugin, host: CurrentHost, request: Request, locale: str | None = None
) -> Json:
    """Answers once the plugin has the change. One that is running may be restarted for that."""
    change = shaped(await read_object(request), RightsChange)
    if change.deny:
        await host.deny(plugin.id, *change.deny)
    if change.allow:
        await host.allow(plugin.id, *change.allow)
    return Json(rights_of(plugin, locale))
