import shutil

import psutil
import pytest

from bridge.rig import (
    AT_ONCE,
    build,
    connect,
    heard,
    in_our_chat,
    notes,
    numbered,
    status,
    unpack,
    until,
)
from nekohost.bridge import Bridge
from nekohost.bridge import bridge as bridge_module
from nekohost.bridge.protocol import PROTOCOL, Poll
from nekohost.host import Run
from nekohost.support.errors import HostError
from nekohost.testing import Harness
from remote.nginx import behind_nginx
from support import entered, serve, wait_for


@pytest.fixture
def package(home, tmp_path):
    file, token = build(home, tmp_path)
    yield file
    home.http.delete(f"/api/tokens/{token}")


def test_pushes_wait_for_a_bridge_that_is_stopped_or_killed_and_none_is_repeated(
    home, package, neko, tmp_path
):
    bridge = connect(neko, unpack(package, tmp_path))
    home.call("demo", "count", label="first", to=3)
    wait_for(lambda: len(heard(bridge, "first")) == 3)
    neko.do(neko.host.calls.submit, Run(bridge.id, "demo__wait", {"label": "doomed"}))
    wait_for(lambda: notes(home, "doomed"))
    psutil.Process(neko.host.plugins[bridge.id].link.pid).kill()
    wait_for(lambda: notes(home, "doomed") == ["doomed began", "doomed ended"])

    bridge.stop()
    wait_for(lambda: status(home)["state"] == "waiting")
    home.call("demo", "count", label="kept", to=1000)
    wait_for(lambda: status(home)["held"] == 1000)
    neko.do(neko.host.start, bridge.id)
    wait_for(lambda: heard(bridge, "kept"))
    bridge.restart()  # In the middle of them.
    wait_for(lambda: status(home)["held"] == 0 and heard(bridge, "kept 999"))
    assert heard(bridge, " ") == numbered("first", 3) + numbered("kept", 1000)
    assert in_our_chat(home, "kept") == []


def test_the_bridge_outlasts_a_killed_host_and_follows_it_to_a_new_port(demo, neko, tmp_path):
    data = tmp_path / "home"
    snapshot = data / "nekohost/bridge/held"
    with serve(data, demo) as home:
        bridge = connect(neko, unpack(build(home, tmp_path)[0], tmp_path))
        run = neko.do(neko.host.calls.submit, Run(bridge.id, "demo__wait", {"label": "cut"}))
        wait_for(lambda: notes(home, "cut"))
        home.process.kill()
        assert "was not repeated" in neko.do(neko.host.calls.finished, run).error.message
    until(bridge, "unreachable")
    assert home.url in bridge.status["message"]
    wait_for(lambda: "demo__echo" not in bridge.entries)

    bridge.stop()
    with serve(data, demo) as home:
        home.call("demo", "count", label="saved", to=3)
        wait_for(lambda: snapshot.exists() and b"saved 2" in snapshot.read_bytes())
        home.call("demo", "count", label="last", to=3)
        home.process.kill()
    for journal in data.glob("nekohost/bridge/*.journal"):
        with journal.open("ab") as file:
            file.write(b"\0\0\1\0\x93")  # As if the kill had cut a write short.
    bridge.allow("everything")  # As in N.E.K.O, so that it can read where the host has gone.
    neko.do(neko.host.start, bridge.id)
    with serve(data, demo) as home:
        wait_for(lambda: heard(bridge, " ") == numbered("saved", 3) + numbered("last", 3))
        assert bridge.status["message"] == f"Connected to nekohost at {home.url}."
        assert notes(home, "cut began") == ["cut began"]


def test_the_address_can_be_set_in_the_config(home, package, neko, tmp_path):
    bridge = connect(neko, unpack(package, tmp_path))
    bridge.set_config({"nekohost": {"url": "nowhere"}})
    assert "Correct `url`" in until(bridge, "refused").status["message"]
    bridge.set_config({"nekohost": {"url": f"http://localhost:{home.port}"}})
    assert "localhost" in until(bridge, "connected").status["message"]


def test_it_works_through_a_proxy_with_tls_whose_certificate_it_trusts(demo, neko, tmp_path):
    with behind_nginx(tmp_path, demo) as site:
        folder = unpack(build(site.server, tmp_path)[0], tmp_path)
        assert site.url in (folder / "pairing.json").read_text()
        settings = {"url": site.client["base_url"], "start_delay": 0}
        bridge = until(neko.load(folder, config={"nekohost": settings}), "unreachable")
        assert "CERTIFICATE_VERIFY_FAILED" in bridge.status["message"]

        neko.host.environ["SSL_CERT_FILE"] = str(shutil.copy(tmp_path / "fullchain.pem", folder))
        bridge.restart()
        wait_for(lambda: "demo__count" in bridge.entries)
        bridge.call("demo__count", label="far", to=2)
        wait_for(lambda: heard(bridge, "far") == numbered("far", 2))


def test_a_second_bridge_stands_by_and_a_revoked_one_says_so(home, package, neko, tmp_path):
    first = connect(neko, unpack(package, tmp_path / "first"))
    with Harness(tmp_path / "other") as other:
        second = until(other.load(unpack(package, tmp_path / "second"), config=AT_ONCE), "standby")
        home.call("demo", "count", label="one", to=2)
        wait_for(lambda: len(heard(first, "one")) == 2 and status(home)["held"] == 0)
        first.stop()
        home.call("demo", "count", label="two", to=2)
        wait_for(lambda: heard(second, " ") == numbered("two", 2) and status(home)["held"] == 0)

        second.stop()
        home.call("demo", "count", label="orphan", to=2)
        wait_for(lambda: status(home)["held"] == 2)
        home.http.delete(f"/api/tokens/{status(home)['token']}")
        wait_for(lambda: in_our_chat(home, "orphan") == numbered("orphan", 2))
        assert status(home)["state"] == "off"
    neko.do(neko.host.start, first.id)
    assert "revoked" in until(first, "unpaired").status["message"]
    assert heard(first, " ") == numbered("one", 2)


def test_an_older_neko_goes_without_what_it_lacks_and_says_so(home, package, neko, tmp_path):
    neko.set_names(user="Ada", character="Mimi")
    bridge = connect(neko, unpack(package, tmp_path, old=True))
    lacks = ["tools", "push_parts", "image_uploads", "cards", "conversation", "language"]
    assert list(bridge.status["missing"]) == status(home)["missing"] == lacks
    assert "lacks: tools, push parts" in home.cli("bridge").stdout

    wait_for(lambda: "tool__add" in bridge.entries)
    assert bridge.call("tool__add", to=1)["output"] == 2
    assert bridge.run("tool__add", to=-5).error.message == "-4"

    for entry_id in ("post", "picture", "play"):
        home.call("demo", entry_id)
    wait_for(lambda: len(bridge.pushes) == 2)
    look, music = bridge.pushes
    assert (look["message_type"], look["content"]) == ("proactive_notification", "Look, Mimi")
    assert music["metadata"]["url"] == "https://example.test/a.mp3"
    assert music["message_type"] == "music_play_url"
    assert bridge.cards == []


def test_the_host_that_built_the_package_refuses_it(home, package):
    assert home.cli("install", package, "--yes").returncode == 0
    try:
        home.http.post("/plugin/nekohost_bridge/start")
        wait_for(lambda: "belongs in N.E.K.O" in str(home.call("nekohost_bridge", "status")))
        assert status(home)["state"] == "off"
    finally:
        home.http.delete("/plugin/nekohost_bridge")


def test_pushes_go_to_the_companion_once_neko_has_been_away_too_long(neko, demo, monkeypatch):
    plugin, given_back = neko.load(demo), []
    bridge = neko.do(Bridge, neko.host, given_back.append)
    with entered(neko, bridge.running([])), neko.host.signals.pushed.connected(bridge.take):
        with pytest.raises(HostError, match="Build a new one"):
            neko.do(bridge.admit, Poll(PROTOCOL + 1, "there", 1, [], "", {}), None)
        neko.do(bridge.admit, Poll(PROTOCOL, "there", 1, [], "", {}), None)
        plugin.call("count", label="late", to=2)
        assert (bridge.status().held, given_back) == (2, [])
        for limit in ("HOLD_SECONDS", "POLL_SECONDS", "BETWEEN_POLLS_SECONDS"):
            monkeypatch.setattr(bridge_module, limit, 0.01)
        plugin.call("count", label="last", to=1)
        wait_for(lambda: bridge.status().state == "off")
    assert [push.text for push in given_back] == ["late 0", "late 1", "last 0"]
