"""Large arguments take another way through the host than small ones, to the same effect."""

import json

import pytest

from support import serve, wait_for, write_plugin

BODY = """
@plugin_entry()
async def echo(self, value, token="", _ctx=None):
    return {"value": value, "token": token, "note": _ctx.get("note")}

@plugin_entry()
async def pass_on(self, value):
    return await self.plugins.call_entry("demo:echo", {"value": value, "_ctx": {"note": "kept"}})

@plugin_entry()
async def pass_on_nested(self):
    value = ["x" * 200_000]
    for _ in range(200):
        value = [value]
    return await self.pass_on(value)
"""
ROWS = [{"id": n, "name": "猫 \ud83d", "tags": [1.5, None]} for n in range(5000)]
MENDED = [{**row, "name": "猫 \ufffd"} for row in ROWS]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with serve(folder / "data", write_plugin(folder, BODY)) as server:
        yield server


def post(server, path, body):
    return server.http.post(path, content=f"\ufeff\r\n {json.dumps(body)}").json()


def test_they_arrive_whole_with_their_context(server):
    expected = {"value": MENDED, "token": "", "note": "kept"}
    args = {"value": ROWS, "_ctx": {"note": "kept"}}
    assert post(server, "/api/call/demo/echo", args)["data"] == expected
    assert post(server, "/api/call/demo/pass_on", {"value": ROWS})["data"] == expected


def test_a_secret_among_them_reaches_the_plugin_and_not_the_history(server):
    args = {"value": ROWS, "token": "hush-hush"}
    run_id = post(server, "/runs", {"plugin_id": "demo", "entry_id": "echo", "args": args})[
        "run_id"
    ]
    (item,) = wait_for(lambda: server.http.get(f"/runs/{run_id}/export").json()["items"])
    assert item["json"]["data"]["token"] == "hush-hush"
    history = server.http.get("/api/history").text
    assert run_id in history
    assert "hush-hush" not in history


def test_those_that_are_nested_too_deeply_are_refused(server):
    nested = json.loads("[" * 200 + json.dumps("x" * 200_000) + "]" * 200)
    for entry_id, args in (("echo", {"value": nested}), ("pass_on_nested", {})):
        error = post(server, f"/api/call/demo/{entry_id}", args)["error"]
        assert "nested more than 128 levels" in error["message"]


def test_a_large_body_that_is_cut_short_is_malformed(server):
    reply = server.http.post("/api/call/demo/echo", content=json.dumps({"value": ROWS})[:-2])
    assert reply.headers["X-Error-Code"] == "MALFORMED_BODY"
