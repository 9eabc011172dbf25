"""The history of runs: each with its arguments, its result, and what a model would get of it."""

import mimetypes
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from msgspec import UNSET, Struct, UnsetType, structs

from nekohost.host import Host, Run
from nekohost.host.calls import run_views
from nekohost.host.calls.callers import HTTP
from nekohost.host.calls.history_file import Category, RunFilter
from nekohost.host.calls.run_views import HistoryRow, RunRecord, RunRow, history_row
from nekohost.host.calls.runs import ExportItem
from nekohost.host.plugins.secrets import without_hidden
from nekohost.server.manager.previews import json_preview, shortened
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json
from nekohost.support.errors import Code, EntryError, HostError
from nekohost.support.phrases import Phrase, PhraseKey, phrase
from nekohost.tools.tool import tools_of
from nekohost.wire.messages import Export, Table
from nekohost.wire.values import from_msgpack, to_json

router = APIRouter()

SHOWN_EXPORTS = 50
EXPORT_PREVIEW_BYTES = 4000
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


Withheld = Literal["passive", "hidden"]


class RunRows(Struct):
    runs: list[RunRow]


class HistoryRows(Struct):
    runs: list[HistoryRow]


class ExportPreview(Struct):
    id: str
    label: str | None
    description: str | None
    text: str | UnsetType = UNSET
    url: str | UnsetType | None = UNSET
    bytes: int | UnsetType = UNSET
    is_image: bool | UnsetType = UNSET


class RunDetail(RunRecord):
    args: str
    has_secrets: bool
    """Some arguments were not kept, so it can be run again only from its form."""
    is_saved: bool
    """It has left the host's memory, and with it its result and exports."""
    exports: list[ExportPreview]
    export_count: int
    result: str | UnsetType = UNSET
    result_bytes: int | UnsetType = UNSET
    withheld: Withheld | UnsetType = UNSET
    model_view: str | UnsetType = UNSET
    model_fields: list[str] | UnsetType | None = UNSET


class RunRepeated(Struct):
    run_id: str


@router.get("/api/runs")
@replies(RunRows)
async def list_runs(
    host: CurrentHost,
    plugin_id: str | None = None,
    status: Annotated[list[str] | None, Query(max_length=10)] = None,
    category: Annotated[list[Category] | None, Query(max_length=10)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Json:
    """Newest first. The category `internal` is left out unless it is asked for."""
    categories = category or [each for each in Category if each is not Category.INTERNAL]
    wanted = RunFilter(plugin_id, statuses=status or (), categories=categories, limit=limit)
    return Json(RunRows([run_views.row(run) for run in await host.calls.history.search(wanted)]))


@router.get("/api/history")
@replies(HistoryRows)
async def search_history(
    host: CurrentHost,
    plugin_id: str | None = None,
    entry_id: str | None = None,
    caller: str | None = None,
    token: str | None = None,
    status: Annotated[list[str] | None, Query(max_length=10)] = None,
    category: Annotated[list[Category] | None, Query(max_length=10)] = None,
    before: float | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Json:
    """Who called what, with which arguments, and who approved it. Newest first.

    For the next page, give the last run's `created_at` as `before`.
    """
    categories = category or list(Category)
    wanted = RunFilter(plugin_id, entry_id, caller, token, status or (), categories, before, limit)
    return Json(HistoryRows(list(map(history_row, await host.calls.history.search(wanted)))))


@router.get("/api/runs/{run_id}")
@replies(RunDetail)
async def show_run(run_id: str, host: CurrentHost) -> Json:
    """The run's record, and previews of its arguments, exports and result as indented text."""
    run = await host.calls.history.find(run_id)
    view = RunDetail(
        **structs.asdict(run_views.record(run)),
        args=json_preview(to_json(_arguments(run))),
        has_secrets=run.has_secrets,
        is_saved=run.is_saved,
        exports=[_export_preview(item) for item in run.exports[-SHOWN_EXPORTS:]],
        export_count=len(run.exports),
    )
    if view.error and run.error:
        view.error.phrase = _phrase(run.error)
    if run.returned:
        view.result, view.result_bytes = json_preview(run.returned.data), len(run.returned.data)
    if withheld := _why_withheld(run, host):
        view.withheld = withheld
    elif run.status == "succeeded" and not run.is_saved:
        fields = view.model_fields = run.handler.llm_result_fields if run.handler else None
        view.model_view = (
            view.result if fields is None else json_preview(to_json(run_views.model_view(run)))
        )
    plugin = host.plugins.get(run.plugin_id)
    # A plugin may repeat a secret in what it returns, also one that it was given meanwhile.
    return Json(run.scrub(plugin.secrets.scrub(view) if plugin else view))


@router.get("/api/runs/{run_id}/args")
@replies(dict)
async def get_arguments(run_id: str, host: CurrentHost) -> Json:
    """Less the secret ones, which are not kept."""
    run = await host.calls.history.find(run_id)
    return Json(without_hidden(_arguments(run)) if run.has_secrets else _arguments(run))


@router.post("/api/runs/{run_id}/repeat")
@replies(RunRepeated)
async def repeat_run(run_id: str, host: CurrentHost) -> Json:
    """Starts a new run of the same entry with the same arguments."""
    old = await host.calls.history.find(run_id)
    if old.has_secrets:
        message = (
            "That run had a secret or large argument, which is not kept. Run it from its form."
        )
        raise HostError(Code.CONFLICT, message)
    new = Run(old.plugin_id, old.entry_id, _arguments(old), caller=HTTP, event_type=old.event_type)
    return Json(RunRepeated(host.calls.submit(new).id))


@router.get("/api/runs/{run_id}/result", response_class=Response)
async def download_result(run_id: str, host: CurrentHost) -> Response:
    run = await host.calls.history.find(run_id)
    if run.returned is None:
        raise HostError(Code.NOT_FOUND, f"The run {run.id} has no result.")
    return _download(run.returned.data, "application/json", f"result-{run.id}")


@router.get("/api/runs/{run_id}/exports/{export_id}", response_class=Response)
async def download_export(run_id: str, export_id: str, host: CurrentHost) -> Response:
    run = await host.calls.history.find(run_id)
    for item in run.exports:
        if item.id == export_id:
            return _download(*_content(item.export), f"export-{item.id}")
    raise HostError(Code.NOT_FOUND, f"The run {run.id} has no export {export_id[:64]!r}.")


def _phrase(error: HostError) -> Phrase | None:
    """An entry's code is the plugin's choice, so the manager must not explain its failure by it."""
    if not isinstance(error, EntryError):
        return error.phrase
    if error.cause == "TypeError" and isinstance(error.details, dict) and "fields" in error.details:
        return phrase("bad_arguments", fields=", ".join(error.details["fields"]))
    cause = error.message.removeprefix("Unexpected error: ")
    key: PhraseKey = "entry_failed" if cause == error.message else "entry_raised"
    return phrase(key, cause=cause)


def _why_withheld(run: Run, host: Host) -> Withheld | None:
    """Why no model is offered the run's entry, if that is so."""
    plugin = host.plugins.get(run.plugin_id)
    entry = run.handler
    if plugin is None or entry is None or entry.tool or entry not in plugin.entries():
        return None
    for tool in tools_of([plugin], character=""):
        is_twin = tool.is_llm_tool and not entry.dynamic and tool.handler.method == entry.method
        if is_twin or tool.entry_id == entry.id:
            return None
    return "passive" if plugin.manifest and plugin.manifest.plugin.passive else "hidden"


def _arguments(run: Run) -> Table:
    arguments: Table = from_msgpack(run.encoded_args) if run.encoded_args else run.args
    return arguments


def _export_preview(item: ExportItem) -> ExportPreview:
    export = item.export
    view = ExportPreview(item.id, export.label, export.description)
    match export.type:
        case "text":
            view.text = shortened(export.text or "", EXPORT_PREVIEW_BYTES)
        case "json":
            view.text = json_preview(to_json(export.json), EXPORT_PREVIEW_BYTES)
        case "binary":
            view.bytes, view.is_image = len(export.binary or b""), export.mime in _IMAGE_TYPES
        case _:
            view.url = export.url or export.binary_url
    return view


def _content(export: Export) -> tuple[bytes, str]:
    if export.type == "binary":
        return export.binary or b"", export.mime or ""
    if export.type == "json":
        return to_json(export.json), "application/json"
    return (export.text or export.url or export.binary_url or "").encode(), "text/plain"


def _download(content: bytes, mime: str, stem: str) -> Response:
    """A plugin names the type, so only a plain image keeps it: a page must never run from here."""
    name = stem + (mimetypes.guess_extension(mime) or ".bin")
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "X-Content-Type-Options": "nosniff",
    }
    safe = mime if mime in _IMAGE_TYPES else "application/octet-stream"
    return Response(content, headers=headers, media_type=safe)
