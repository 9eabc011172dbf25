"""Servers of an mcpServers file, as plugins."""

import asyncio
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest
from mcp import Client

from companion.provider import calls, image, images_in, results_in
from mcp_tools.launching import over_stdio
from nekohost.mcp_client.servers import McpServers
from support import EXAMPLES, is_alive, serve, wait_for

SECRET = "hunter2-secret"
SAMPLE = {
    "command": sys.executable,
    "args": [str(Path(__file__).with_name("sample_server.py"))],
    "env": {"SECRET": "${SAMPLE_SECRET}"},
}


def write_servers(path, **servers):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
    return path


@pytest.fixture(scope="module")
def server(tmp_path_factory, shared_provider):
    data = tmp_path_factory.mktemp("データ")
    itself = over_stdio(data).model_dump(include={"command", "args", "env"})
    others = {"off": {"disabled": True}, "absent": {"command": "no-such-program"}}
    write_servers(data / "nekohost/mcp.json", sample=SAMPLE, itself=itself, **others)
    with serve(
        data, EXAMPLES / "hello", env={"SAMPLE_SECRET": SECRET, **shared_provider.environ}
    ) as server:
        assert server.plugin("mcp_sample")["status"] == "running"
        yield server


def test_its_tools_are_entries_with_schemas(server):
    entries = {entry["id"]: entry for entry in server.plugin("mcp_sample")["entries"]}
    assert entries["add"]["description"] == "Add two numbers"
    assert entries["add"]["input_schema"]["required"] == ["a", "b"]
    assert server.call("mcp_sample", "add", a=1, b=2)["data"] == {"result": 3}
    log = server.cli("logs", "mcp_sample").stdout
    assert "sample is up" in log
    assert "'unusable' is left out" in log
    assert server.http.get("/api/plugins/mcp_off").status_code == 404


def test_its_secrets_reach_the_server_alone(server):
    assert server.call("mcp_sample", "whoami")["data"]["has_secret"]
    refusal = server.call("mcp_sample", "refuse")["error"]["message"]
    assert "the key [hidden] is wrong" in refusal
    for path in ("/plugins", "/plugin/mcp_sample/config"):
        assert SECRET not in server.http.get(path).raise_for_status().text


def test_its_resources_are_read_through_entries(server):
    listing = server.call("mcp_sample", "list_resources")["data"]
    assert [each["uri"] for each in listing["resources"]] == ["notes://today"]
    assert [each["uri_template"] for each in listing["templates"]] == ["bytes://{count}"]
    (note,) = server.call("mcp_sample", "read_resource", uri="notes://today")["data"]["contents"]
    assert note == {"uri": "notes://today", "mime": "text/plain", "text": "猫"}
    (blob,) = server.call("mcp_sample", "read_resource", uri="bytes://3")["data"]["contents"]
    assert blob["data_b64"] == "AAAA"
    assert (
        "notes://no"
        in server.call("mcp_sample", "read_resource", uri="notes://no")["error"]["message"]
    )


def test_its_hints_and_output_schemas_are_passed_on(server):
    async def listed():
        async with Client(over_stdio(server.data)) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            return tools, await client.call_tool("mcp_sample__add", {"a": 1, "b": 2})

    tools, added = asyncio.run(listed())
    assert tools["mcp_sample__picture"].annotations.read_only_hint
    assert tools["mcp_sample__add"].annotations.destructive_hint
    assert tools["mcp_sample__add"].output_schema["properties"]["result"]["type"] == "integer"
    assert added.structured_content == {"result": 3}
    both = tools["mcp_sample__refuse"].annotations
    assert (both.read_only_hint, both.destructive_hint, both.open_world_hint) == (
        False,
        True,
        False,
    )


def test_its_tools_and_their_images_reach_the_companion(server, shared_provider, tmp_path):
    (tmp_path / "a.png").write_bytes(image())
    shared_provider.script(calls(("mcp_sample__picture", {"path": str(tmp_path / "a.png")})))
    server.http.post("/api/chat", json={"text": "show me"}).raise_for_status()
    assert results_in(shared_provider.last) == ["a picture"]
    assert images_in(shared_provider.last) == [("image/png", image())]


def test_a_tool_that_may_be_destructive_waits_for_the_user(server, shared_provider):
    for allow, result in ((True, '{"result":3}'), (False, "CALL_NOT_APPROVED")):
        shared_provider.script(calls(("mcp_sample__add", {"a": 1, "b": 2})))
        with ThreadPoolExecutor() as threads:
            turn = threads.submit(server.http.post, "/api/chat", json={"text": "add"})
            (asked,) = wait_for(lambda: server.http.get("/api/approvals").json()["approvals"])
            assert (asked["entry_id"], asked["args"]) == ("add", {"a": 1, "b": 2})
            server.http.post(f"/api/approvals/{asked['id']}", json={"allow": allow})
            turn.result().raise_for_status()
        assert result in results_in(shared_provider.last)[-1]


def test_its_new_tools_appear(server):
    assert server.call("mcp_sample", "grow")["success"]
    wait_for(lambda: server.call("mcp_sample", "grown")["data"] == "new")


def test_a_host_refuses_to_connect_to_itself(server):
    assert "this very host" in server.plugin("mcp_itself")["problem"]["message"]


def test_a_server_that_dies_is_restarted_and_one_that_is_stopped_ends(server):
    def pid():
        return (server.call("mcp_sample", "whoami")["data"] or {}).get("pid")

    first = pid()
    psutil.Process(first).kill()
    second = wait_for(pid, 60)
    assert second != first
    server.http.post("/plugin/mcp_sample/stop")
    wait_for(lambda: not is_alive(second))


def test_a_server_at_a_url_gets_its_headers_and_serves_other_plugins(server, neko, load):
    servers = McpServers(neko.host)
    entry = {"url": f"{server.url}/mcp", "headers": {"Authorization": f"Bearer {server.token}"}}
    neko.do(servers.add, "other", entry)
    caller = load("""
        @plugin_entry()
        async def relay(self):
            return await self.plugins.call_entry("mcp_other:hello__greet", {"name": "Ada"})
    """)
    caller.allow("call=mcp_other")
    assert "Ada" in str(caller.call("relay"))

    neko.do(partial(neko.host.set_preference, "mcp_other", approval="allow"))
    neko.do(servers.remove, "other")
    neko.do(servers.add, "other", entry)
    assert neko.host.plugins["mcp_other"].preference.approval is None


def test_a_server_that_cannot_start_fails_alone_and_says_why(server):
    problem = server.plugin("mcp_absent")["problem"]["message"]
    assert re.search(r"'absent' .* failed: .*command is not found", problem)
