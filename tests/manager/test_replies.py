from typing import Literal

import msgspec
import pytest
from fastapi.routing import iter_route_contexts

from nekohost.server import typescript
from nekohost.server.app import ALL_ROUTERS
from nekohost.server.replies import declared_replies
from nekohost.server.web import EventStream, Json
from support import ROOT

ROUTES = [route for router in ALL_ROUTERS for route in router.routes]


def test_the_managers_types_are_current():
    is_current = (ROOT / "web/replies.ts").read_text("utf-8") == typescript.generate()
    assert is_current, f"web/replies.ts is stale. Renew it with: {typescript.COMMAND}"


def test_every_json_route_and_stream_describes_its_reply(served):
    paths = served.http.get("/openapi.json").json()["paths"]
    declared = {(path, method) for path, method, _ in declared_replies(ROUTES)}
    for route in iter_route_contexts(ROUTES):
        returned = getattr(route.endpoint, "__annotations__", {}).get("return")
        if route.path_format in paths and returned in (Json, EventStream):
            for method in map(str.lower, route.methods):
                assert (route.path_format, method) in declared, f"Add @replies to {route.path}."
    content = paths["/runs/{run_id}"]["get"]["responses"]["200"]["content"]
    assert content["application/json"]["schema"] == {"$ref": "#/components/schemas/RunRecord"}


def test_what_is_read_has_the_declared_type_and_no_other_field(served):
    served.call("lab", "echo", word="a")
    run_id = served.http.get("/api/runs").json()["runs"][0]["run_id"]
    values = {"plugin_id": "showcase", "run_id": run_id, "store": "events", "card_id": "none"}
    values["slug"] = "none"
    answered = 0
    for path, method, (declared, *_) in declared_replies(ROUTES):
        if method == "get" and not path.endswith("/events"):
            url = path.format_map(values)
            reply = served.http.get(url, params={"id": "kit"})
            if reply.is_success:
                answered += 1
                decoded = msgspec.json.decode(reply.content, type=declared)
                assert msgspec.json.decode(msgspec.json.encode(decoded)) == reply.json(), path
    assert answered >= 20


def test_a_field_is_optional_only_if_it_can_be_left_out():
    class Sparse(msgspec.Struct, omit_defaults=True, tag="sparse"):
        note: str | None = None

    class Full(msgspec.Struct):
        parts: list[Sparse | None]
        size: int | None = None
        mood: Literal["glad", "sad"] | msgspec.UnsetType = msgspec.UNSET

    full, sparse = (" ".join(text.split()) for text in typescript.declarations([Full]))
    assert '{ parts: (Sparse | null)[]; size: number | null; mood?: "glad" | "sad"; }' in full
    assert sparse == 'export interface Sparse { type: "sparse"; note?: string; }'


def test_two_replies_may_not_share_a_name():
    with pytest.raises(TypeError, match="share a name"):
        typescript.declarations([msgspec.defstruct("Twin", []), msgspec.defstruct("Twin", [])])
