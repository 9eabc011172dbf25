"""A plugin catches a refusal and reports success. Its caller is told all the same."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from support import serve, wait_for, write_plugin

BODY = """
@plugin_entry()
def search(self, online: bool = True):
    import socket
    with suppress(OSError):
        online and socket.socket().close()
    return {"found": []}

@plugin_entry()
async def finished(self):
    return await self.finish(data=self.search(), delivery="silent")

@plugin_entry()
async def insist(self):
    import socket
    socket.socket()

@plugin_entry()
async def relay(self, to: str):
    await self.plugins.call_entry(to)

@plugin_entry()
async def recall(self):
    await self.bus.events.get()

@plugin_entry()
async def think(self, _ctx):
    from nekohost.wire.messages import AskModel  # The SDK's client is slow to import.
    await self.ctx.link.request(AskModel(b"{}", _ctx["run_id"]))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    module = "from contextlib import suppress"
    demo = write_plugin(folder, BODY, module=module, manifest="[permissions]")
    mighty = write_plugin(folder, id="mighty")
    with serve(folder / "data", demo, mighty) as server:
        server.plugin("demo")
        yield server


@pytest.mark.parametrize(
    ("entry", "args", "right"),
    [
        ("search", {}, "network"),
        ("finished", {}, "network"),
        ("relay", {"to": "demo:search"}, "network"),
        ("relay", {"to": "demo:insist"}, "network"),
        ("relay", {"to": "mighty:any"}, "call=mighty"),
        ("recall", {}, "conversation"),
        ("think", {}, "model"),
    ],
)
def test_each_envelope_names_what_was_refused_during_its_own_call(server, entry, args, right):
    for _ in range(2):
        envelope = server.call("demo", entry, **args)
        [refusal] = envelope["refusals"]
        assert (envelope["success"], refusal["right"]) == (True, right)
        assert f"needs the right {right}." in refusal["message"]
    assert "refusals" not in server.call("demo", "search", online=False)


def test_a_runs_record_names_it(server):
    run = server.http.post("/runs", json={"plugin_id": "demo", "entry_id": "search"}).json()
    refusals = wait_for(lambda: server.http.get(f"/runs/{run['run_id']}").json()["refusals"])
    assert [each["right"] for each in refusals] == ["network"]


def test_an_mcp_client_gets_a_warning_after_the_usual_result(server):
    async def call():
        headers = {"Authorization": f"Bearer {server.token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
        ):
            return await client.call_tool("demo__search", {})

    result = asyncio.run(call())
    text, warning = (each.text for each in result.content)
    assert (text, result.structured_content) == ('{"found":[]}', {"found": []})
    assert not result.is_error
    assert "nekohost allow demo network" in warning
