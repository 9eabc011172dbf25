"""Runs: start a call, poll it, read its exports. Plugins' own pages call entries this way.

These routes are direct: each takes only the request.
"""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Request

from nekohost.host import HostError, Run, run_views
from nekohost.server.web import Json, host_of, json_body, parameters, read_object

router = APIRouter(tags=["Runs"])

_Label = Annotated[str, msgspec.Meta(max_length=1024)]
_Limit = Annotated[int, msgspec.Meta(ge=1, le=2000)]
_REASON = json_body({"properties": {"reason": {"type": "string"}}}, required=False)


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
    new: NewRun = _convert(await read_object(request), NewRun)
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


@router.get("/runs/{run_id}", openapi_extra=parameters("run_id"))
async def get_run(request: Request) -> Json:
    return Json(run_views.record(await _named_run(request)))


@router.get(
    "/runs/{run_id}/export",
    openapi_extra=parameters("run_id", after={"type": "string"}, limit=msgspec.json.schema(_Limit)),
)
async def get_exports(request: Request) -> Json:
    """Oldest first. Once the run has succeeded or failed, the last item holds its envelope."""
    after = request.query_params.get("after")
    limit: int = _convert(request.query_params.get("limit", 200), _Limit, strict=False)
    items = run_views.exports(await _named_run(request))
    start = next((n for n, item in enumerate(items, 1) if item["export_item_id"] == after), 0)
    page = items[start : start + limit]
    more = start + limit < len(items)
    return Json({"items": page, "next_after": page[-1]["export_item_id"] if more else None})


@router.post("/runs/{run_id}/cancel", openapi_extra=parameters("run_id") | _REASON)
async def cancel_run(request: Request) -> Json:
    """Does nothing to a run that has ended."""
    run = await _named_run(request)
    reason = (await read_object(request)).get("reason")
    run.cancel(None if reason is None else str(reason)[:1024])
    return Json(run_views.record(run))


async def _named_run(request: Request) -> Run:
    return (await host_of(request)).calls.history[request.path_params["run_id"]]


def _convert(value: object, shape: Any, *, strict: bool = True) -> Any:
    try:
        return msgspec.convert(value, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise HostError("MALFORMED_BODY", f"{error}.") from error
