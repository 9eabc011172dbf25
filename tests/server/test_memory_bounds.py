"""What the host holds for runs and clients is bounded, and it goes on serving at the bound."""

import json
import select
import socket
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from nekohost.host import Run
from support import serve, serving_over_http, wait_for, write_plugin

MB = 1_000_000
BODY = """
@plugin_entry()
async def bulk(self, size, where="data"):
    text = "x" * size
    if where == "metrics":
        return await self.run_update(metrics={"text": text})
    if where == "objects":
        return await self.finish(meta={"rows": [{}] * (size // 80)})
    return await self.finish(meta={"text": text}) if where == "meta" else text

@plugin_entry(timeout=0)
async def hold(self, text="", _ctx=None):
    del text, _ctx
    await asyncio.Future()

@plugin_entry(timeout=0)
async def hoard(self):
    for _ in range(3):
        await self.export_push(export_type="text", text="x" * 20_000_000)
    await self.run_update(stage="full")
    await asyncio.Future()

@plugin_entry()
async def declare(self):
    schema = {"type": "object", "description": "x" * 12_000_000}
    add = lambda id: self.register_dynamic_entry(id, lambda: 1, input_schema=schema)
    try:
        add("a"), add("b"), self.unregister_dynamic_entry("a"), add("c"), add("d")
    finally:
        self.unregister_dynamic_entry("b"), self.unregister_dynamic_entry("c")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serve(folder / "data", write_plugin(folder, BODY)) as server:
        server.plugin("demo")
        yield server


@pytest.fixture
def start_run(server):
    """Gives the reply to `POST /runs`. The runs are cancelled afterwards."""
    with ExitStack() as runs:

        def start_run(entry_id, **args):
            run = {"plugin_id": "demo", "entry_id": entry_id, "args": args}
            reply = server.http.post("/runs", json=run)
            if reply.is_success:
                runs.callback(server.http.post, f"/runs/{reply.json()['run_id']}/cancel")
            return reply

        yield start_run


def post(server, path, body, length=None):
    """Send a request on a socket of its own, and read nothing."""
    client = socket.create_connection(("127.0.0.1", server.port), 30)
    head = (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nConnection: close\r\n"
        f"Authorization: Bearer {server.token}\r\nContent-Length: {length or len(body)}\r\n"
    )
    with suppress(ConnectionError):
        client.sendall(f"{head}\r\n{body}".encode())
    return client


@pytest.fixture
def post_raw(server):
    with ExitStack() as sockets:
        yield lambda *request: sockets.enter_context(post(server, *request))


def has_reply(*clients, seconds=0):
    return select.select(clients, [], [], seconds)[0]


def read_to_end(client):
    received = bytearray()
    with suppress(ConnectionError):
        while chunk := client.recv(MB):
            received += chunk
    return received


@pytest.mark.parametrize("where", ["meta", "metrics", "objects"])
def test_all_that_a_finished_run_holds_counts_toward_the_history(server, where):
    for _ in range(10):
        assert server.call("demo", "bulk", size=12 * MB, where=where)["success"]
    newest = server.http.get("/api/runs?limit=3").json()["runs"]
    shown = [server.http.get(f"/api/runs/{run['run_id']}").json() for run in newest]
    assert [run["is_saved"] for run in shown] == [False, False, True]


def test_arguments_and_context_past_the_bound_are_refused_while_small_calls_go_on(
    server, start_run
):
    text = "x" * 45 * MB
    for args in 2 * [{"text": text}, {"_ctx": {"note": text}}]:
        assert start_run("hold", **args).is_success
    refusal = start_run("hold", text=text)
    assert (refusal.status_code, refusal.headers["X-Error-Code"]) == (429, "BUSY")
    assert server.call("demo", "hold", text=text)["error"]["code"] == "BUSY"
    assert server.call("demo", "bulk", size=1, padding="x" * 100_000)["data"] == "x"


def test_exports_of_unfinished_runs_share_that_bound(server, start_run):
    def outcome():
        path = f"/runs/{start_run('hoard').json()['run_id']}"
        return wait_for(lambda: (run := server.http.get(path).json())["stage"] or run["error"])

    assert [outcome() for _ in range(3)] == 3 * ["full"]
    assert outcome()["code"] == "BUSY"


def test_replies_that_are_read_late_wait_outside_memory_and_arrive_whole(server, post_raw):
    host, clients = psutil.Process(server.process.pid), []
    before = host.memory_info().rss
    for _ in range(12):
        clients.append(post_raw("/api/call/demo/bulk", json.dumps({"size": 40 * MB})))
        assert has_reply(clients[-1], seconds=30)
    assert len(server.call("demo", "bulk", size=40 * MB)["data"]) == 40 * MB
    assert host.memory_info().rss - before < 300 * MB
    for client in (clients[0], clients[-1]):
        assert json.loads(read_to_end(client).partition(b"\r\n\r\n")[2])["data"] == "x" * 40 * MB


def test_when_the_disks_share_is_full_the_idlest_client_is_disconnected(load, neko, monkeypatch):
    monkeypatch.setattr("nekohost.server.unread_replies.MAX_MEMORY_BYTES", 0)
    monkeypatch.setattr("nekohost.server.unread_replies.MAX_DISK_BYTES", 50 * MB)
    load(BODY)
    with serving_over_http(neko) as address, ExitStack() as sockets:
        clients, body = [], json.dumps({"size": 20 * MB})
        for _ in range(4):
            clients.append(sockets.enter_context(post(address, "/api/call/demo/bulk", body)))
            assert has_reply(clients[-1], seconds=30)
        assert [len(read_to_end(each)) > 20 * MB for each in clients] == [True, False, True, True]


def test_bodies_that_are_arriving_share_a_bound(server, post_raw):
    clients = [post_raw("/api/call/demo/hold", " " * 55 * MB, 60 * MB) for _ in range(3)]
    (refused,) = has_reply(*clients, seconds=10)
    assert refused.recv(12) == b"HTTP/1.1 429"
    assert server.call("demo", "bulk", size=1, padding="x" * 500_000)["data"] == "x"


def test_a_plugins_schemas_share_a_bound(server):
    assert "no room for 'd'" in server.call("demo", "declare")["error"]["message"]


@pytest.mark.skipif(
    sys.platform == "win32", reason="There a thread reads while the loop is blocked"
)
def test_replies_do_not_pile_up_for_a_plugin_that_is_not_reading(scripted, load, neko, tmp_path):
    load(BODY, id="source")
    caller = scripted()
    go_on = caller.plugin.storage_dir / "data" / "go-on"
    source = f"""
call = lambda: self.plugins.call_entry("source:bulk", {{"size": 50_000_000}}, timeout=60)
calls = [asyncio.create_task(call()) for _ in range(5)]
await self.run_update(stage="blocking")
while not os.path.exists({str(go_on)!r}):
    time.sleep(0.01)
[each.is_ok() or str(each.error) for each in await asyncio.gather(*calls)]
"""
    calls = neko.host.calls
    run = neko.do(calls.submit, Run(caller.plugin.id, "run_snippet", {"source": source}))
    wait_for(lambda: run.progress.stage == "blocking" and len(calls.history.active) == 1)
    go_on.touch()
    outcomes = neko.do(calls.finished, run).data()["value"]
    assert outcomes[0] is True
    assert "its reply was dropped" in outcomes[-1]
