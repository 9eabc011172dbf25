"""Named tokens: what they open, and what ends with them."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from nekohost.server.app import ALL_ROUTERS
from reliability.test_api_surface import PUBLIC, requests_to
from support import cli, serve, wait_for, write_plugin

PLUGIN = """
@plugin_entry()
async def echo(self, text: str = ""):
    return text

@plugin_entry(timeout=0)
async def wait(self):
    self.waiting = getattr(self, "waiting", 0) + 1
    try:
        await asyncio.Future()
    finally:
        self.waiting -= 1

@plugin_entry()
async def count(self):
    return getattr(self, "waiting", 0)
"""
OPEN = {
    ("GET", "/plugins"),
    ("POST", "/api/call/hello/x"),
    ("POST", "/runs"),
    ("GET", "/runs/x"),
    ("GET", "/runs/x/export"),
    ("POST", "/runs/x/cancel"),
    *((method, "/mcp") for method in ("GET", "POST", "DELETE")),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("トークン")


@pytest.fixture(scope="module")
def early_secret(folder):
    """Of a token that was made before any host ran."""
    return cli("token", "create", "早い", "--plugins", "hello", "--data", folder / "data").stdout


@pytest.fixture(scope="module")
def server(folder, early_secret):
    plugins = [write_plugin(folder, PLUGIN, id=id) for id in ("hello", "other")]
    with serve(folder / "data", *plugins) as server:
        yield server


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@contextmanager
def holder(server, name, plugins=("hello",), **more):
    made = server.http.post("/api/tokens", json={"name": name, "plugins": plugins, **more})
    headers = bearer(made.json()["secret"])
    with httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False) as client:
        yield client
    server.http.delete(f"/api/tokens/{name}")


def start_run(client, entry_id="echo", plugin_id="hello", **more):
    return client.post("/runs", json={"plugin_id": plugin_id, "entry_id": entry_id, **more})


def test_the_commands_work_with_and_without_a_host_and_store_no_secret(server, early_secret):
    made = server.cli("token", "create", "late", "--plugins", "other, typo")
    assert "no plugin 'typo'" in made.stderr
    for printed, plugin_id in ((early_secret, "hello"), (made.stdout, "other")):
        [secret] = printed.splitlines()
        [listed] = server.http.get("/plugins", headers=bearer(secret)).json()["plugins"]
        assert (listed["id"], listed["path"], listed["pid"]) == (plugin_id, "", None)
        files = (path for path in server.data.rglob("*") if path.is_file() and path.name != "lock")
        assert not any(secret.encode() in path.read_bytes() for path in files)
    assert server.cli("token", "revoke", "早い").returncode == 0
    assert server.http.get("/plugins", headers=bearer(early_secret.strip())).status_code == 401
    [_, row] = server.cli("token", "list").stdout.splitlines()
    assert row.startswith("late")
    assert row.endswith("other, typo")


@pytest.mark.parametrize("bridge", [False, True])
def test_a_token_opens_no_other_route(server, bridge):
    with holder(server, "walker", None, bridge=bridge) as client:
        for method, path in [*requests_to(ALL_ROUTERS), ("GET", "/openapi.json")]:
            is_bridges = bridge and path.startswith("/api/bridge/")
            if not (is_bridges or (method == "GET" and path in PUBLIC)):
                with client.stream(method, path) as reply:
                    assert (reply.status_code == 403) != ((method, path) in OPEN), (method, path)
        assert client.get("/api/bridge/unknown").status_code == (404 if bridge else 403)
        pages = server.http.post("/api/plugins/hello/page-access").json()["origin"]
        assert client.get(f"{pages}/plugin/hello/config").status_code == 401


def test_a_token_calls_only_its_plugins_and_sees_only_its_runs(server):
    with holder(server, "one") as one, holder(server, "two") as two:
        assert one.post("/api/call/hello/echo", json={"text": "hi"}).json()["data"] == "hi"
        for plugin_id in ("other", "absent"):
            assert one.post(f"/api/call/{plugin_id}/echo").status_code == 403
            assert start_run(one, plugin_id=plugin_id).status_code == 403
        own, again, *others = (
            start_run(client, idempotency_key="same").json()["run_id"]
            for client in (one, one, two, server.http)
        )
        assert own == again
        assert one.get(f"/runs/{own}").is_success
        for run_id in others:
            assert one.get(f"/runs/{run_id}").status_code == 404
            assert one.get(f"/runs/{run_id}/export").status_code == 404
            assert one.post(f"/runs/{run_id}/cancel").status_code == 404
    with holder(server, "one") as namesake:
        assert namesake.get(f"/runs/{own}").status_code == 404


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_mcp_client_calls_only_its_tokens_plugins(server, mode):
    with holder(server, "assistant") as client:
        headers = {"Authorization": client.headers["Authorization"]}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as mcp,
        ):
            assert not (await mcp.call_tool("hello__echo", {})).is_error
            assert (await mcp.call_tool("other__echo", {})).is_error


def test_a_revoke_ends_calls_runs_and_streams_at_once(server):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    with holder(server, "leaked") as client, ThreadPoolExecutor() as pool:
        client.headers["Accept"] = "application/json, text/event-stream"
        session = {"Mcp-Session-Id": client.post("/mcp", json=message).headers["Mcp-Session-Id"]}
        owners = start_run(server.http, "wait").json()["run_id"]
        run_id = start_run(client, "wait").json()["run_id"]
        call = pool.submit(client.post, "/api/call/hello/wait")
        wait_for(lambda: server.call("hello", "count")["data"] == 3)
        with client.stream("GET", "/mcp", headers=session) as stream:
            assert stream.status_code == 200
            server.http.delete("/api/tokens/leaked").raise_for_status()
            for unfinished in (stream.read, call.result):
                with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
                    unfinished()
        assert client.get("/plugins").status_code == 401
    wait_for(lambda: server.call("hello", "count")["data"] == 1)
    assert server.http.get(f"/runs/{run_id}").json()["status"] == "canceled"
    assert server.http.post(f"/runs/{owners}/cancel").json()["status"] == "cancel_requested"


def test_careless_requests_are_refused_and_change_nothing(server):
    def create(body):
        return server.http.post("/api/tokens", content=json.dumps(body)).status_code

    before = server.http.get("/api/tokens").json()
    for name in ("", " ", "..", "a/b", "a\n", "x" * 65):
        assert create({"name": name, "plugins": ["hello"]}) == 400, name
    for plugins in ([], [""], ["*"], ["a,b"]):
        assert create({"name": "x", "plugins": plugins}) == 400, plugins
    assert create({"name": "x"}) == 422
    assert server.http.delete("/api/tokens/absent").status_code == 404
    assert server.http.get("/api/tokens").json() == before
    with ThreadPoolExecutor() as pool:
        statuses = pool.map(create, [{"name": "twice", "plugins": None}] * 4)
    assert sorted(statuses) == [200, 409, 409, 409]
    server.http.delete("/api/tokens/twice")
