"""A view of the bus."""

from typing import Annotated

import fastapi
from msgspec import Struct, structs

from nekohost.server.manager.previews import json_preview, shortened
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json
from nekohost.wire.records import AnyRecord, EventRecord, Query, StoreName, decode_record
from nekohost.wire.values import to_json

router = fastapi.APIRouter()

SUMMARY_CHARACTERS = 200
RECORD_PREVIEW_BYTES = 8000


class BusRecord(Struct):
    id: str
    time: float
    type: str
    plugin_id: str | None
    source: str
    summary: str
    fields: str
    image: str | None


class BusRecords(Struct):
    records: list[BusRecord]


@router.get("/api/bus/{store}")
@replies(BusRecords)
async def read_store(
    store: StoreName,
    host: CurrentHost,
    plugin_id: str | None = None,
    limit: Annotated[int, fastapi.Query(ge=1, le=500)] = 200,
) -> Json:
    """The latest records, newest first, each with a preview of its fields as indented text."""
    page = host.bus.read(Query(store, limit, plugin_id or None))
    return Json(BusRecords([_describe(decode_record(raw)) for raw in reversed(page.records)]))


def _describe(record: AnyRecord) -> BusRecord:
    fields = structs.asdict(record)
    image = fields.pop("image_base64", None)
    summary = record.entry_id if isinstance(record, EventRecord) else record.content
    return BusRecord(
        id=record.key(),
        time=record.timestamp,
        type=fields.get("turn_type") or record.type,
        plugin_id=record.plugin_id,
        source=record.source,
        summary=shortened(summary or "", SUMMARY_CHARACTERS),
        fields=json_preview(to_json(fields), RECORD_PREVIEW_BYTES),
        image=image and f"data:{fields['mime']};base64,{image}",
    )
