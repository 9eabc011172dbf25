"""A run, described for programs and for the model.

A result stays the JSON that the worker wrote, so these are encoded with `to_json`.
"""

from typing import Any, Literal

from msgspec import Raw, Struct, structs

from nekohost.host.calls.runs import Consent, ExportItem, Run, RunStatus
from nekohost.host.calls.saved_runs import argument_limit, shortened_arguments
from nekohost.support.errors import Code, EntryError, HostError
from nekohost.support.phrases import Phrase
from nekohost.wire.messages import Export, Table
from nekohost.wire.values import from_msgpack, iso_time


class RunError(Struct, omit_defaults=True):
    code: str
    """A `Code`, or one that the plugin chose."""
    message: str
    details: Any
    retriable: bool
    traceback: str = ""
    phrase: Phrase | None = None
    """Only the manager is sent it."""


class RefusedRight(Struct):
    right: str
    message: str


class Envelope(Struct, omit_defaults=True):
    """The outcome of a finished run."""

    success: bool
    code: int
    data: Any
    message: str
    error: RunError | None
    time: str
    trace_id: str | None
    refusals: list[RefusedRight] | None = None


class RunRow(Struct):
    """A run's record, less the fields that may be long."""

    run_id: str
    plugin_id: str
    entry_id: str
    caller: str
    status: RunStatus
    created_at: float
    updated_at: float
    started_at: float | None
    finished_at: float | None
    task_id: str | None
    trace_id: str | None
    idempotency_key: str | None
    progress: float | None
    stage: str | None
    message: str | None
    step: int | None
    step_total: int | None
    eta_seconds: float | None
    cancel_requested: bool
    cancel_reason: str | None
    cancel_requested_at: float | None
    still_finishing: bool
    token: str | None
    """The name of the token that the caller brought, if it was a named one."""
    acts_for: str | None
    """`model` or `mcp`, if an AI made the call or one that it stems from."""
    approval: Consent | None


class RunRecord(RunRow):
    metrics: Table
    error: RunError | None
    result_refs: list[str]
    refusals: list[RefusedRight]


class HistoryRow(RunRow):
    args: Any
    """Without secrets, and with its size in place of an argument that is large."""
    error: str | None
    """Its code."""


class RunExport(Export, kw_only=True):
    export_item_id: str
    run_id: str
    created_at: float
    category: Literal["user", "system"]


def envelope(run: Run) -> Envelope | Table:
    """One that the handler built itself, as `finish` does, keeps whatever fields it has."""
    data, refusals = raw_result(run), _refusals(run) if run.refusals else None
    if run.returned and run.returned.envelope:
        return {
            **run.returned.envelope,
            "data": data,
            **({"refusals": refusals} if refusals else {}),
        }
    return Envelope(
        success=run.error is None,
        code=run.error.http_status if run.error else 0,
        data=data,
        message="",
        error=_error(run, run.error) if run.error else None,
        time=iso_time(run.updated_at),
        trace_id=run.trace_id,
        refusals=refusals,
    )


def raw_result(run: Run) -> Raw | None:
    return Raw(run.returned.data) if run.returned else None


def record(run: Run) -> RunRecord:
    progress, has_succeeded = run.progress, run.status == "succeeded"
    return RunRecord(
        run_id=run.id,
        plugin_id=run.plugin_id,
        entry_id=run.entry_id,
        caller=run.caller.label,
        status=run.status,
        created_at=run.created_at,
        updated_at=run.updated_at or run.created_at,
        started_at=run.started_at,
        finished_at=run.finished_at,
        task_id=run.task_id,
        trace_id=run.trace_id,
        idempotency_key=run.idempotency_key,
        progress=1.0 if has_succeeded else progress.progress,
        stage=(progress.stage or "done") if has_succeeded else progress.stage,
        message=(progress.message or "done") if has_succeeded else progress.message,
        step=progress.step,
        step_total=progress.step_total,
        eta_seconds=progress.eta_seconds,
        cancel_requested=run.cancel_requested_at is not None,
        cancel_reason=run.cancel_reason,
        cancel_requested_at=run.cancel_requested_at,
        still_finishing=run.still_finishing,
        token=run.token_name,
        acts_for=run.acts_for.label if run.acts_for else None,
        approval=run.consent,
        metrics=progress.metrics or {},
        error=_error(run, run.error) if run.error else None,
        result_refs=[item.id for item in run.exports] + [run.id] * _has_envelope(run),
        refusals=_refusals(run),
    )


def row(run: Run) -> RunRow:
    return RunRow(*structs.astuple(record(run))[: len(RunRow.__struct_fields__)])


def history_row(run: Run) -> HistoryRow:
    args, limit = run.encoded_args, argument_limit(run)
    if not 0 < len(args) <= limit:
        args = shortened_arguments(args, limit)
    error = run.error.code if run.error else None
    return HistoryRow(**structs.asdict(row(run)), args=run.scrub(from_msgpack(args)), error=error)


def exports(run: Run) -> list[RunExport]:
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


def _refusals(run: Run) -> list[RefusedRight]:
    return [RefusedRight(run.scrub(str(right)), message) for right, message in run.refusals.items()]


def _has_envelope(run: Run) -> bool:
    return run.status in ("succeeded", "failed") and not run.is_saved


def _export(run: Run, item: ExportItem, category: Literal["user", "system"]) -> RunExport:
    return RunExport(
        export_item_id=item.id,
        run_id=run.id,
        created_at=item.created_at,
        category=category,
        **structs.asdict(item.export),
    )


def _error(run: Run, error: HostError) -> RunError:
    code, message = error.code, error.message
    if isinstance(error, EntryError):
        message = f"Plugin '{run.plugin_id}' entry '{run.entry_id}' execution failed: {message}"
    elif code == Code.PLUGIN_NOT_FOUND:
        code = Code.NOT_FOUND
    return RunError(code, message, error.details, error.http_status == 503, error.traceback)
