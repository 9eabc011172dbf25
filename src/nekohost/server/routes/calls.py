"""Calling an entry in one round trip. The route is direct: it takes only the request."""

import asyncio

from fastapi import APIRouter, Request

from nekohost.host import Run, run_views
from nekohost.server.web import Json, host_of, json_body, parameters, read_object

router = APIRouter(tags=["Calls"])

_PATIENCE_SECONDS = 0.25
_DESCRIPTION = json_body({"type": "object"}, required=False) | parameters("plugin_id", "entry_id")


@router.post("/api/call/{plugin_id}/{entry_id:path}", openapi_extra=_DESCRIPTION)
async def call_entry(request: Request) -> Json:
    """The body is the arguments. The reply is the envelope, whose `success` tells the outcome.

    Hanging up cancels the call.
    """
    host, path = await host_of(request), request.path_params
    run = Run(path["plugin_id"], path["entry_id"], await read_object(request), caller="http")
    watchers: list[asyncio.Task[None]] = []
    # Only a slow call is worth a task of its own.
    watch_later = asyncio.get_running_loop().call_later(
        _PATIENCE_SECONDS,
        lambda: watchers.append(asyncio.create_task(_cancel_on_hang_up(request, run))),
    )
    try:
        return Json(run_views.envelope(await host.calls.perform(run)))
    finally:
        watch_later.cancel()
        for watcher in watchers:
            watcher.cancel()


async def _cancel_on_hang_up(request: Request, run: Run) -> None:
    if (await request.receive())["type"] == "http.disconnect":
        run.cancel("The caller hung up.")
