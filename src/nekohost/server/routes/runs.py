"""Runs: start a call, poll it, read its exports. Plugins' own pages call entries this way.

These routes are direct: each takes only the request.
"""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Request

from nekohost.host import Run
from nekohost.host.calls import run_views
from nekohost.host.calls.run_views import RunExport, RunRecord
from nekohost.host.calls.runs import RunStatus
from nekohost.server.callers import caller_of
from nekohost.server.replies import replies
from nekohost.server.web import Json, host_of, json_body, parameters, read_call, read_object, shaped

router = APIRouter(tags=["Runs"])

_Label = Annotated[str, msgspec.Meta(max_length=1024)]


class NewRun(msgspec.Struct):
    plugin_id: _Label
    entry_id: _Label
    args: dict[str, Any] | None = None
    task_id: _Label | None = None
    trace_id: _Label | None = None
    idempotency_key: _Label | None = None


class ExportPage(msgspec.Struct):
    after: str = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=2000)] = 200


class Cancellation(msgspec.Struct):
    reason: Any = None


class RunCreated(msgspec.Struct):
    run_id: str
    status: RunStatus
    run_token: str
    expires_at: int


class RunExports(msgspec.Struct):
    items: list[RunExport]
    next_after: str | None


@router.post("/runs", openapi_extra=json_body(NewRun))
@replies(RunCreated)
async def create_run(request: Request) -> Json:
    """Answers at once. Whatever then goes wrong, an unknown plugin included, is in the run."""
    new = shaped(await read_call(request, "args"), NewRun)
    run = Run(
        new.plugin_id,
        new.entry_id,
        new.args or {},
        caller=caller_of(request),
        task_id=new.task_id,
        trace_id=new.trace_id,
        idempotency_key=new.idempotency_key,
    )
    host = await host_of(request)
    # Not left to the call, since a repeated idempotency key gives a run without one.
    host.calls.check_reach(run)
    run = host.calls.submit(run)
    # Clients of N.E.K.O insist on a run_token. Here it opens nothing: the host's token does.
    return Json(RunCreated(run.id, run.status, run.id, int(run.created_at) + 3600))


@router.get("/runs/{run_id}", openapi_extra=parameters("run_id"))
@replies(RunRecord)
async def get_run(request: Request) -> Json:
    return Json(run_views.record(await _named_run(request)))


@router.get("/runs/{run_id}/export", openapi_extra=parameters("run_id", query=ExportPage))
@replies(RunExports)
async def get_exports(request: Request) -> Json:
    """Oldest first. Once the run has succeeded or failed, the last item holds its envelope."""
    after, limit = msgspec.structs.astuple(shaped(request.query_params, ExportPage, strict=False))
    items = run_views.exports(await _named_run(request))
    start = next((n for n, item in enumerate(items, 1) if item.export_item_id == after), 0)
    page = items[start : start + limit]
    more = start + limit < len(items)
    return Json(RunExports(page, page[-1].export_item_id if more else None))


@router.post("/runs/{run_id}/cancel", openapi_extra=parameters("run_id") | json_body(Cancellation))
@replies(RunRecord)
async def cancel_run(request: Request) -> Json:
    """Does nothing to a run that has ended."""
    run = await _named_run(request)
    reason = shaped(await read_object(request), Cancellation).reason
    run.cancel(None if reason is None else str(reason)[:1024])
    return Json(run_views.record(run))


async def _named_run(request: Request) -> Run:
    host = await host_of(request)
    run = host.calls.history[request.path_params["run_id"]]
    host.access.check_run(caller_of(request), run)
    return run
