"""A view of the bus."""

import asyncio
from typing import Annotated

import fastapi
from msgspec import Struct, structs

from nekohost.server.manager.previews import json_preview, shortened
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json
from nekohost.support.sizes import KIB
from nekohost.support.text_search import folded, search_terms
from nekohost.wire.records import AnyRecord, EventRecord, Query, StoreName, decode_record
from nekohost.wire.values import to_json

router = fastapi.APIRouter()

SUMMARY_CHARACTERS = 200
RECORD_PREVIEW_BYTES = 8000
SEARCHED_BYTES = 256 * KIB
"""Of each record."""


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
    q: str = "",
    limit: Annotated[int, fastapi.Query(ge=1, le=500)] = 200,
) -> Json:
    """The latest records that have every word of `q`, newest first, with their fields as text."""
    terms = search_terms(q)
    query = Query(store, plugin_id=plugin_id or None)
    found: list[BusRecord] = []
    for raw in host.bus.store_for(query).read_all(query):
        if _has_all(record := decode_record(raw), terms):
            found.append(_describe(record))
        if len(found) == limit:
            break
        await asyncio.sleep(0)  # Calls go on meanwhile.
    return Json(BusRecords(found))


def _has_all(record: AnyRecord, terms: list[str]) -> bool:
    """A term may be copied from the JSON that the page shows, or be the text that it stands for."""
    if not terms:
        return True
    fields = structs.asdict(record)
    fields.pop("image_base64", None)
    text = folded(to_json(fields)[:SEARCHED_BYTES].decode(errors="ignore"))
    return all(term in text or to_json(term).decode()[1:-1] in text for term in terms)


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
