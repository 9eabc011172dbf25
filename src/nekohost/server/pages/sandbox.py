"""Static pages behind a public name, where no plugin can have a port of its own.

They are served on the manager's origin, but a `sandbox` policy gives each document an origin that
equals no other. So all its requests are cross-origin, it shows its plugin's key with each, and the
host keeps its `localStorage`. scripts/prelude.js and scripts/storage.js hide that from the page.
"""

import asyncio

import msgspec
from fastapi import APIRouter, Request
from msgspec import Struct
from starlette.responses import Response

from nekohost.host import Plugin
from nekohost.server.exposure import Headers
from nekohost.server.replies import replies
from nekohost.server.web import Json, NamedPlugin, json_body, read_object, shaped
from nekohost.support.errors import Code, HostError
from nekohost.support.json_file import JsonFile
from nekohost.support.sizes import MIB

MAX_STORAGE_BYTES = 5 * MIB
_POLICY = b"sandbox allow-scripts allow-forms allow-downloads allow-modals allow-pointer-lock"
_POPUPS = b" allow-popups allow-popups-to-escape-sandbox"
# No cookie opens anything here, so a reply tells a site only what its key has earned.
SHARING = {b"access-control-allow-origin": b"*", b"access-control-expose-headers": b"*"}

router = APIRouter()


class StorageChange(Struct):
    """Null removes an item."""

    items: dict[str, str | None]


class StoredItems(Struct):
    items: dict[str, str]


class StorageSaved(Struct):
    success: bool


def sandbox_policy(*, popups: bool) -> bytes:
    return _POLICY + _POPUPS if popups else _POLICY


def preflight(headers: Headers) -> Response:
    asked = headers.get(b"access-control-request-headers", b"").decode("latin-1")
    allowed = {
        "Access-Control-Allow-Methods": "*",
        "Access-Control-Allow-Headers": asked,
        "Access-Control-Max-Age": "7200",
    }
    return Response(None, 204, allowed)


@router.get("/plugin/{plugin_id}/ui-api/storage")
@replies(StoredItems)
async def get_storage(plugin: NamedPlugin) -> Json:
    """What stands in for the `localStorage` of the plugin's pages behind a public name."""
    return Json(StoredItems((await _storage_of(plugin)).items), 200, {"Cache-Control": "no-store"})


@router.patch("/plugin/{plugin_id}/ui-api/storage", openapi_extra=json_body(StorageChange))
@replies(StorageSaved)
async def change_storage(plugin: NamedPlugin, request: Request) -> Json:
    changes = shaped(await read_object(request), StorageChange).items
    async with request.app.state.page_storage_turn:
        storage = await _storage_of(plugin)
        kept = {name: it for name, it in (storage.items | changes).items() if it is not None}
        if len(msgspec.json.format(msgspec.json.encode(kept))) > MAX_STORAGE_BYTES:
            message = f"The pages of '{plugin.id}' may store at most {MAX_STORAGE_BYTES:,} bytes."
            raise HostError(Code.TOO_LARGE, message)
        await storage.update_all(lambda: changes)
    return Json(StorageSaved(True))


async def _storage_of(plugin: Plugin) -> JsonFile[str]:
    """The plugin's code cannot write to that folder, and it goes when the plugin's data does."""
    storage = JsonFile(plugin.storage_dir / "config" / "page-storage.json", dict[str, str])
    await asyncio.to_thread(storage.load)
    return storage
