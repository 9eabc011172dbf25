"""Runs: start a call, poll it, read its exports. Plugins' own pages call entries this way."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request

from nekohost.host import HostError, Run, run_views
from nekohost.server.web import CurrentHost, Json, host_of, json_body, read_object

router = APIRouter(tags=["Runs"])

_Label = Annotated[str, msgspec.Meta(max_length=1024)]


class NewRun(msgspec.Struct):
    plugin_id: _Label
    entry_id: _Label
    args: dict[str, Any] | None = None
    task_id: _Label | None = None
    trace_id: _Label | None = None
    idempotency_key: _Label | None = None


@router.post("/runs", openapi_extra=json_body(msgspec.json.schema(NewRun)["$defs"]["NewRun"]))
async def create_run(request: Request) -> Json:
    """Answers at once. Whatever then goes wrong, an unknown plugin included, is in the run."""
    try:
        new = msgspec.convert(await read_object(request), NewRun)
    except msgspec.ValidationError as error:
        raise HostError("MALFORMED_BODY", f"{error}.") from error
    run = Run(
        new.plugin_id,
        new.entry_id,
        new.args or {},
        caller="http",
        task_id=new.task_id,
        trace_id=new.trace_id,
        idempotency_key=new.idempotency_key,
    )
    run = (await host_of(request)).calls.submit(run)
    # Clients of N.E.K.O insist on a run_token. Here it opens nothing: the host's token does.
    token = {"run_token": run.id, "expires_at": int(run.created_at) + 3600}
    return Json({"run_id": run.id, "status": run.status, **token})


@router.get("/runs/{run_id}")
async def get_run(run_id: str, request: Request) -> Json:
    return Json(run_views.record((await host_of(request)).calls.history[run_id]))


@router.get("/runs/{run_id}/export")
async def get_exports(
    run_id: str,
    request: Request,
    after: str | None = None,
    limit: Annotated[int, Query(ge=1, le=2000)] = 200,
) -> Json:
    """Oldest first. Once the run has succeeded or failed, the last item holds its envelope."""
    items = run_views.exports((await host_of(request)).calls.history[run_id])
    start = next((n for n, item in enumerate(items, 1) if item["export_item_id"] == after), 0)
    page = items[start : start + limit]
    more = start + limit < len(items)
    return Json({"items": page, "next_after": page[-1]["export_item_id"] if more else None})


@router.post(
    "/runs/{run_id}/cancel",
    openapi_extra=json_body({"properties": {"reason": {"type": "string"}}}, required=False),
)
async def cancel_run(run_id: str, request: Request, host: CurrentHost) -> Json:
    """Does nothing to a run that has ended."""
    run = host.calls.history[run_id]
    reason = (await read_object(request)).get("reason")
    run.cancel(None if reason is None else str(reason)[:1024])
    return Json(run_views.record(run))
