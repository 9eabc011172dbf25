"""Servers of an mcpServers file, as plugins."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from companion.provider import calls, image, images_in, results_in
from nekohost.host import HostError
from nekohost.mcp_client.connecting import ServerEntry, read_entry
from nekohost.mcp_client.folders import write_folders
from nekohost.support.layout import Layout
from support import EXAMPLES, cli_command, is_alive, serve, wait_for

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
    command, *args = cli_command("mcp", "--port", 0, "--data", data)
    itself = {"command": command, "args": args}
    write_servers(data / "nekohost/mcp.json", sample=SAMPLE, itself=itself, off={"disabled": True})
    with serve(
        data, EXAMPLES / "hello", env={"SAMPLE_SECRET": SECRET, **shared_provider.environ}
    ) as server:
        assert server.plugin("mcp_sample")["status"] == "running"
        yield server


@pytest.fixture
def bridge(neko, tmp_path):
    """Bridge one server on this test's own host."""

    def bridge(entry):
        [folder] = write_folders(neko.host.layout, write_servers(tmp_path / "f.json", other=entry))
        return neko.load(folder)

    return bridge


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


def test_a_key_in_a_url_or_inside_another_secret_is_hidden():
    entry = ServerEntry(
        url="https://a.invalid/mcp?key=from%2Fthe-url",
        env={"USER": "hunter2", "LOGIN": "hunter2:password"},
    )
    said = entry.without_secrets("from/the-url from%2Fthe-url hunter2:password")
    assert said == "[hidden] [hidden] [hidden]"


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


def test_a_host_refuses_to_bridge_to_itself(server):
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


def test_a_server_at_a_url_gets_its_headers_and_serves_other_plugins(server, bridge, load):
    bridge({"url": f"{server.url}/mcp", "headers": {"Authorization": f"Bearer {server.token}"}})
    caller = load("""
        @plugin_entry()
        async def relay(self):
            return await self.plugins.call_entry("mcp_other:hello__greet", {"name": "Ada"})
    """)
    caller.allow("call=mcp_other")
    assert "Ada" in str(caller.call("relay"))


def test_a_server_that_cannot_start_says_why(bridge):
    with pytest.raises(HostError, match=r"'other' .* failed: .*(No such file|WinError 2)"):
        bridge({"command": "no-such-program"})


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({}, "needs a command or a url"),
        ({"command": "x", "args": "-y"}, "args"),
        ({"url": "${UNSET_FOR_THIS_TEST}"}, "UNSET_FOR_THIS_TEST is not set"),
    ],
)
def test_a_faulty_entry_is_named(tmp_path, entry, reason):
    with pytest.raises(ValueError, match=rf"mcpServers\.other.*{reason}"):
        read_entry(write_servers(tmp_path / "servers.json", other=entry), "other")


@pytest.mark.parametrize("content", ["{oops", "[]", '{"servers": {}}'])
def test_a_file_of_another_form_is_named(tmp_path, content):
    (tmp_path / "servers.json").write_text(content)
    with pytest.raises(HostError, match=r"servers\.json"):
        write_folders(Layout(tmp_path), tmp_path / "servers.json")


def test_any_names_become_distinct_ids(tmp_path):
    names = ["a b", "a_b", "A_B", "天気", "時間", "../up"]
    file = write_servers(tmp_path / "servers.json", **dict.fromkeys(names, SAMPLE))
    folders = write_folders(Layout(tmp_path), file)
    assert len({folder.name.lower() for folder in folders}) == len(names)
    assert {folder.parent for folder in folders} == {Layout(tmp_path).own / "mcp"}
