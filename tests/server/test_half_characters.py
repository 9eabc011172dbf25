"""Half an emoji is replaced wherever it travels, and two halves that belong together are joined."""

import json

import pytest

from support import serve, write_plugin

CUT, MENDED = "a\ud83db \ude00 \ud83d\ude00 \\ud83d \ud83d", "a\ufffdb \ufffd 😀 \\ud83d \ufffd"
MODULE = f"""
CUT = {CUT!a}

class Note(BaseModel):
    tags: dict
"""
BODY = """
@plugin_entry()
async def echo(self, value):
    return value

@plugin_entry()
async def tell(self):
    self.push_message(parts=[{"type": "text", "text": CUT}], metadata={CUT: CUT})
    self.report_status({CUT: CUT})
    await self.run_update(message=CUT, metrics={CUT: CUT})
    await self.export_push(export_type="text", text=CUT)
    await self.config.set("notes", {CUT: [CUT]})
    unwrap(await self.store.set("note", {CUT: [CUT]}))
    return await self.finish(data=[Note(tags={CUT: CUT}), {CUT}, b"ab"], message=CUT)

@plugin_entry()
async def fail(self):
    return Err(SdkError(CUT, details={CUT: CUT}))
"""


def test_what_a_plugin_sends_or_saves(load):
    plugin = load(BODY, module=MODULE, manifest="[plugin.store]\nenabled = true")
    run, both = plugin.run("tell"), {MENDED: MENDED}
    assert run.data() == [{"tags": both}, [MENDED], "YWI="]
    assert run.returned.envelope["message"] == run.progress.message == MENDED
    assert run.exports[0].export.text == plugin.pushes[0]["content"] == MENDED
    assert run.progress.metrics == plugin.status == plugin.pushes[0]["metadata"] == both
    assert plugin.config["notes"] == plugin.store["note"] == {MENDED: [MENDED]}
    error = plugin.run("fail").error
    assert (error.message, error.details) == (MENDED, both)


def test_what_an_application_passes(load):
    plugin = load(BODY, module=MODULE)
    assert plugin.call("echo", value={CUT: [CUT]}) == {MENDED: [MENDED]}
    for count in (1, 2):
        plugin.set_config({"notes": {CUT: count}})
        assert plugin.config["notes"] == {MENDED: count}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serve(folder / "data", write_plugin(folder, BODY, module=MODULE)) as server:
        server.plugin("demo")
        yield server


def test_json_over_http_and_from_the_command_line(server):
    reply = server.http.post("/api/call/demo/echo", content=json.dumps({"value": {CUT: CUT}}))
    assert reply.json()["data"] == {MENDED: MENDED}
    server.http.patch("/api/plugins/demo/config", content=json.dumps({"values": {"note": CUT}}))
    assert server.http.get("/plugin/demo/config").json()["config"]["note"] == MENDED
    assert (
        json.loads(server.cli("call", "demo", "echo", f"value={json.dumps(CUT)}").stdout) == MENDED
    )


def test_arguments_from_an_mcp_client(server):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    call = {"name": "demo__echo", "arguments": {"value": {"text": CUT}}}
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}

    def post(**message):
        body = json.dumps({"jsonrpc": "2.0", **message})
        return server.http.post("/mcp", content=body, headers=headers)

    session = post(id=1, method="initialize", params=hello).headers["mcp-session-id"]
    headers["mcp-session-id"] = session
    post(method="notifications/initialized")
    event = post(id=2, method="tools/call", params=call).text.partition("data:")[2]
    assert json.loads(event)["result"]["structuredContent"] == {"text": MENDED}
