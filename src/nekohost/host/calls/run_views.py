"""A run, described for programs and for the model.

A result stays the JSON that the worker wrote, so these are encoded with `to_json`.
"""

from typing import Any

from msgspec import Raw, structs

from nekohost.host.calls.runs import ExportItem, Run
from nekohost.support.errors import Code, EntryError, HostError
from nekohost.wire.messages import Export, Table
from nekohost.wire.values import iso_time


def envelope(run: Run) -> Table:
    """The outcome of a finished run."""
    data = Raw(run.returned.data) if run.returned else None
    if run.returned and run.returned.envelope:
        return {**run.returned.envelope, "data": data}
    return {
        "success": run.error is None,
        "code": run.error.http_status if run.error else 0,
        "data": data,
        "message": "",
        "error": run.error and _error(run, run.error),
        "time": iso_time(run.updated_at),
        "trace_id": run.trace_id,
    }


def record(run: Run) -> Table:
    progress = {**structs.asdict(run.progress), "metrics": run.progress.metrics or {}}
    if run.status == "succeeded":
        stage, message = run.progress.stage or "done", run.progress.message or "done"
        progress |= {"progress": 1.0, "stage": stage, "message": message}
    return {
        "run_id": run.id,
        "plugin_id": run.plugin_id,
        "entry_id": run.entry_id,
        "caller": run.caller.label,
        "status": run.status,
        "created_at": run.created_at,
        "updated_at": run.updated_at or run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "task_id": run.task_id,
        "trace_id": run.trace_id,
        "idempotency_key": run.idempotency_key,
        **progress,
        "cancel_requested": run.cancel_requested_at is not None,
        "cancel_reason": run.cancel_reason,
        "cancel_requested_at": run.cancel_requested_at,
        "error": run.error and _error(run, run.error),
        "result_refs": [item.id for item in run.exports] + [run.id] * _has_envelope(run),
    }


def exports(run: Run) -> list[Table]:
    """What the handler exported, oldest first, and then its envelope."""
    items = [_export(run, item, "user") for item in run.exports]
    if _has_envelope(run):
        label = "trigger_response"
        export = Export(type="json", label=label, json=envelope(run), metadata={"kind": label})
        items.append(_export(run, ExportItem(run.id, run.updated_at, export), "system"))
    return items


def model_view(run: Run) -> Any:
    """What a model may see of a result: only `llm_result_fields`, if the entry declares them."""
    return for_model(run, run.data())


def for_model(run: Run, data: Any) -> Any:
    """The same rule, for a result or an export of the run."""
    fields = run.handler.llm_result_fields if run.handler else None
    if not fields or not isinstance(data, dict):
        return data
    return {name: data[name] for name in fields if name in data}


def _has_envelope(run: Run) -> bool:
    return run.status in ("succeeded", "failed")


def _export(run: Run, item: ExportItem, category: str) -> Table:
    identity = {"export_item_id": item.id, "run_id": run.id, "created_at": item.created_at}
    return {**identity, "category": category, **structs.asdict(item.export)}


def _error(run: Run, error: HostError) -> Table:
    code, message = error.code, error.message
    if isinstance(error, EntryError):
        message = f"Plugin '{run.plugin_id}' entry '{run.entry_id}' execution failed: {message}"
    elif code == Code.PLUGIN_NOT_FOUND:
        code = Code.NOT_FOUND
    return {
        "code": code,
        "message": message,
        "details": error.details,
        "retriable": error.http_status == 503,
        **({"traceback": error.traceback} if error.traceback else {}),
    }
