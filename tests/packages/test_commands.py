"""`nekohost install` and `uninstall`, and the routes behind them, on a real server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from nekohost.cli.client import Client
from nekohost.cli.main import main
from packages.samples import build, write_release
from support import serve, serving_over_http


@pytest.fixture
def nekohost(layout, capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "--data", str(layout.root)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def server(layout, wheels):
    with serve(layout.root) as running:
        yield running.http


def test_the_commands_need_no_host(nekohost, layout, tmp_path):
    status, printed = nekohost("install", write_release(tmp_path / "one"))
    assert (status, "Installed demo 1.0.0" in printed) == (0, True)
    assert "use the network (network)" in printed

    assert nekohost("uninstall", "demo") == (0, "demo is uninstalled.\n")
    assert list(layout.installed.iterdir()) == []
    assert nekohost("uninstall", "demo")[0] == 1


def test_the_commands_go_through_the_running_host(nekohost, server, tmp_path, wheels):
    wheels.add("dep", "1.0")
    folder = write_release(tmp_path / "插件 &1", top="import dep", requires=["dep"])
    assert "+ dep==1.0" in nekohost("install", folder)[1]
    assert nekohost("start", "demo")[0] == 0

    status, printed = nekohost(
        "install", write_release(tmp_path / "two", version="2.0.0", top="1/0")
    )
    assert (status, "ZeroDivisionError" in printed, "rolled back" in printed) == (1, True, True)
    assert nekohost("call", "demo", "version") == (0, '"1.0.0"\n')

    assert nekohost("uninstall", "demo", "--remove-data")[0] == 0
    assert server.get("/plugins").json()["plugins"] == []


def test_an_upload_is_planned_and_then_installed(server, layout, tmp_path):
    package = build(write_release(tmp_path / "one")).read_bytes()

    plan = server.post("/api/packages/plan", content=package).json()
    assert (plan["payload_hash_verified"], plan["plugins"][0]["action"]) == (True, "install")
    assert not layout.installed.exists()

    refusal = server.post("/api/packages/install?name=mine.zip", content=package[:-9])
    assert (refusal.status_code, refusal.json()["detail"][:19]) == (400, "mine.zip is refused")
    assert server.post("/api/packages/install?path=relative").status_code == 400
    assert server.delete("/plugin/demo").status_code == 404

    reply = server.post("/api/packages/install", content=iter([package[:99], package[99:]]))
    assert reply.json()["installed"][0]["plugin_id"] == "demo"
    assert server.delete("/plugin/demo").json()["success"] is True
    assert list(layout.installations.glob(".scratch-*")) == []

    with closing(HTTPConnection("127.0.0.1", server.base_url.port)) as connection:
        headers = {**server.headers, "Content-Length": 2**31}
        connection.request("POST", "/api/packages/plan", headers=headers)
        assert connection.getresponse().status == 413


@pytest.mark.parametrize("command", ["uninstall", "stop"])
def test_a_command_waits_for_a_host_that_is_starting(neko, tmp_path, monkeypatch, command):
    has_looked, find = threading.Event(), Client.find

    def find_and_tell(layout):
        found = find(layout)
        has_looked.set()
        return found

    monkeypatch.setattr(Client, "find", find_and_tell)
    neko.do(neko.host.installer.install, write_release(tmp_path / "one"), print)
    neko.do(neko.host.start, "demo")

    with ExitStack() as server, ThreadPoolExecutor() as pool:
        pool.submit(lambda: has_looked.wait(30) and server.enter_context(serving_over_http(neko)))
        assert main([command, "demo", "--data", str(neko.host.layout.root)]) == 0

    assert not any(plugin.is_up for plugin in neko.host.plugins)
