"""Calling an entry in one round trip. The route is direct: it takes only the request."""

from functools import partial

from fastapi import APIRouter, Request

from nekohost.host import Run
from nekohost.host.calls import run_views
from nekohost.server.callers import caller_of
from nekohost.server.replies import replies
from nekohost.server.web import (
    ON_HANG_UP,
    Json,
    host_of,
    json_body,
    parameters,
    read_call,
)

router = APIRouter(tags=["Calls"])

_DESCRIPTION = json_body() | parameters("plugin_id", "entry_id")


@router.post("/api/call/{plugin_id}/{entry_id:path}", openapi_extra=_DESCRIPTION)
@replies(run_views.Envelope, dict)
async def call_entry(request: Request) -> Json:
    """The body is the arguments. The reply is the envelope, whose `success` tells the outcome.

    Hanging up cancels the call.
    """
    host, path, caller = await host_of(request), request.path_params, caller_of(request)
    if caller.token:
        host.calls.check_reach(Run(path["plugin_id"], path["entry_id"], caller=caller))
    run = Run(path["plugin_id"], path["entry_id"], await read_call(request), caller=caller)
    request.scope[ON_HANG_UP] = partial(run.cancel, "The caller hung up.")
    await host.calls.perform(run)
    request.scope[ON_HANG_UP] = None  # An idle connection keeps its last scope.
    return Json(run_views.envelope(run))
