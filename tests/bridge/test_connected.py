import base64
import io
import json
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from PIL import Image

from bridge.rig import build, connect, heard, in_our_chat, notes, numbered, status, unpack
from nekohost.host import Run
from support import wait_for


@pytest.fixture(scope="module")
def package(home, tmp_path_factory):
    file = tmp_path_factory.mktemp("橋") / "bridge.neko-plugin"
    built = home.cli("bridge", "--output", file)
    assert "Keep it secret" in built.stdout, built.stderr
    yield file
    assert home.cli(*built.stdout.split("`")[-2].split()[1:]).returncode == 0


@pytest.fixture(scope="module")
def folder(package):
    return unpack(package, package.parent)


@pytest.fixture(scope="module")
def bridge(shared_host, folder):
    return connect(shared_host, folder)


def submit(neko, entry_id, **args):
    return neko.do(neko.host.calls.submit, Run("nekohost_bridge", entry_id, args))


def answer(home, *, allow):
    [approval] = wait_for(lambda: home.http.get("/api/approvals").json()["approvals"])
    home.http.post(f"/api/approvals/{approval['id']}", json={"allow": allow}).raise_for_status()


def test_the_character_hears_of_a_refusal_that_a_plugin_has_hidden(bridge, tmp_path):
    assert bridge.call("demo__peek", at=str(tmp_path)) == []
    [warning] = wait_for(lambda: heard(bridge, "may be incomplete"))
    assert f"needs the right read={tmp_path}" in warning


def test_the_package_is_private_and_its_token_cannot_manage_the_host(home, package, folder):
    assert sys.platform == "win32" or stat.S_IMODE(package.stat().st_mode) == 0o600
    assert not any(home.token.encode() in file.read_bytes() for file in folder.glob("*.*"))
    token = json.loads((folder / "pairing.json").read_bytes())["token"]
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=home.url, headers=headers, trust_env=False) as client:
        for path in (
            "/api/bridge-packages",
            "/plugin/demo/stop",
            "/api/approvals/x",
            "/api/tokens",
        ):
            assert client.post(path).status_code == 403, path


def test_a_package_that_cannot_be_made_leaves_no_token(home, package):
    before = home.http.get("/api/tokens").json()
    unwritten = home.cli("bridge", "--output", package / "below-a-file")
    assert (unwritten.returncode, "cannot be written" in unwritten.stderr) == (1, True)
    refused = home.http.post("/api/bridge-packages", json={"url": "http://a\r\nb"})
    assert "not a host's address" in refused.json()["detail"]
    assert home.http.get("/api/tokens").json() == before


def test_packages_that_are_built_at_once_each_get_a_token(home, tmp_path):
    with ThreadPoolExecutor() as threads:
        names = {name for _, name in threads.map(build, [home] * 3, [tmp_path] * 3)}
    assert len(names) == 3


def test_entries_and_tools_appear_as_their_authors_declared_them(bridge, home):
    entry = bridge.entries["demo__echo"]
    [own] = [each for each in home.plugin("demo")["entries"] if each["id"] == "echo"]
    for field in ("name", "input_schema", "timeout", "llm_result_fields"):
        assert entry[field] == own[field], field
    assert entry["description"] == "[demo] Says it back."
    assert "demo__hidden" not in bridge.entries
    assert bridge.call("__llm_tool__add", to=2) == {"output": 3, "is_error": False}
    assert bridge.call("status")["missing"] == {}
    assert status(home)["state"] == "connected"


def test_results_exports_reply_control_and_errors_come_through(bridge):
    context = {"lanlan_name": "ユイ", "conversation_id": "c1", "card_id": "forged"}
    run = bridge.run("demo__echo", text="こんにちは", _ctx=context)
    assert run.data()["context"].keys() == {"lanlan_name", "conversation_id", "run_id"}
    assert [(it.export.label, it.export.binary) for it in run.exports] == [("bytes", b"\0\1")]
    assert bridge.model_view("demo__echo", text="hi") == {"text": "hi"}
    long = "\r\n0\r\n\r\n猫" * 200_000
    assert bridge.call("demo__echo", text=long)["text"] == long

    whisper = bridge.run("demo__whisper")
    assert (whisper.data(), whisper.returned.envelope["message"]) == ([1], "Shh.")
    agent = {"delivery": "silent", "reply": False, "result_kind": "event"}
    assert whisper.returned.envelope["meta"]["agent"] == agent

    error = bridge.run("demo__fail").error
    assert (error.code, error.message, error.details) == ("UNLUCKY", "no luck", {"tries": 1})


def test_its_calls_are_in_the_history(bridge, home):
    bridge.call("demo__echo", text="for the record")
    wait_for(lambda: "for the record" in home.cli("history", "--caller", "bridge", "--json").stdout)


def test_entries_come_and_go_with_their_plugin(bridge, home):
    bridge.call("demo__grow", on=True)
    wait_for(lambda: "demo__sprout" in bridge.entries)
    assert bridge.call("demo__sprout") == "up"
    bridge.call("demo__grow", on=False)
    wait_for(lambda: "demo__sprout" not in bridge.entries)
    home.http.post("/plugin/demo/stop")
    wait_for(lambda: bridge.entries.keys() == {"status", "press_card"})
    home.http.post("/plugin/demo/start")
    wait_for(lambda: bridge.status["entries"] == status(home)["offers"])


def test_progress_shows_there_and_a_cancel_there_cancels_here(bridge, home, shared_host):
    run = submit(shared_host, "demo__wait", label="nap")
    wait_for(lambda: run.progress.stage == "waiting" and notes(home, "nap"))
    shared_host.do(run.cancel)
    wait_for(lambda: notes(home, "nap") == ["nap began", "nap ended"])


def test_pushes_arrive_in_order_with_their_images_and_skip_our_companion(bridge, home, shared_host):
    home.call("demo", "count", label="burst", to=300)
    home.call("demo", "picture")
    wait_for(lambda: heard(bridge, "Look"))
    assert heard(bridge, "burst") == numbered("burst", 300)
    push = bridge.pushes[-1]
    assert (push["source"], push["priority"], push["visibility"]) == ("demo", 7, ["chat"])
    assert (push["ai_behavior"], push["coalesce_key"]) == ("respond", "demo:look")
    text, uploaded, inline = push["parts"]
    assert text["text"] == "Look, {LANLAN_NAME}"
    assert Image.open(io.BytesIO(shared_host.host.media.at(uploaded["url"]))).size == (30, 20)
    assert base64.b64decode(inline["binary_base64"]) == b"raw"
    assert in_our_chat(home, "burst") == in_our_chat(home, "Look") == []


def test_cards_are_shown_there_and_their_buttons_work_after_a_restart(bridge, home, shared_host):
    home.call("demo", "post")
    assert wait_for(lambda: bridge.view).title == "Panel"
    [card] = bridge.cards
    assert shared_host.host.media.at(card.html.split('"')[1])
    bridge.restart()
    wait_for(lambda: "demo__echo" in bridge.entries)
    assert bridge.press(card, "go") == {"message": "Done"}
    wait_for(lambda: bridge.view is None)
    assert [each.summary for each in bridge.cards] == ["Done"]
    assert "gone" in bridge.run("press_card", key="go", revision=1).error.message


def test_the_conversation_names_and_language_reach_plugins_that_have_the_right(
    bridge, home, shared_host
):
    shared_host.set_names(user="Ada", character="Mimi")
    shared_host.set_locale("ja")
    shared_host.say("hello")
    shared_host.say("hello")
    shared_host.do(shared_host.host.conversation.add_turn, "assistant_message", "nya")
    shared_host.show_frame(b"seen", source="screen")

    def seen():
        return home.call("demo", "surroundings")["data"]

    wait_for(lambda: seen()["frames"] and len(seen()["turns"]) == 3)
    assert seen() == {
        "turns": [["user_message", "hello"]] * 2 + [["assistant_message", "nya"]],
        "frames": [["screen", "c2Vlbg=="]],
        "character": "Mimi",
        "locale": "ja",
    }
    wait_for(lambda: notes(home, "heard") == ["heard hello"] * 2)

    assert home.cli("deny", "demo", "conversation").returncode == 0
    shared_host.say("a secret")
    context = bridge.call("demo__echo", text="", _ctx={"latest_user_request": "a secret"})[
        "context"
    ]
    assert "latest_user_request" not in context
    wait_for(lambda: "a secret" in home.http.get("/api/bus/conversations").text)
    assert home.cli("allow", "demo", "conversation").returncode == 0
    assert notes(home, "secret") == []


def test_a_dangerous_entry_asks_and_the_character_is_told(bridge, home, shared_host):
    run = submit(shared_host, "demo__wipe", label="desk")
    wait_for(lambda: heard(bridge, "wipe of plugin 'demo' waits for the user's approval"))
    assert notes(home, "desk") == []
    answer(home, allow=True)
    assert shared_host.do(shared_host.host.calls.finished, run).data() == "desk is gone"

    run = submit(shared_host, "demo__wipe", label="shelf")
    answer(home, allow=False)
    assert shared_host.do(shared_host.host.calls.finished, run).error.code == "CALL_NOT_APPROVED"

    run = submit(shared_host, "demo__wipe", label="sink")
    wait_for(lambda: home.http.get("/api/approvals").json()["approvals"])
    shared_host.do(run.cancel)
    wait_for(lambda: not home.http.get("/api/approvals").json()["approvals"])
    assert notes(home, "wiped") == ["desk wiped"]


def test_a_question_outlasts_the_call_and_the_outcome_is_pushed(bridge, home):
    impatient = bridge.run("demo__delegate", label="attic", _ctx={"entry_timeout": 1.5})
    assert impatient.error.code == "OUTCOME_PENDING"
    answer(home, allow=True)
    wait_for(lambda: heard(bridge, "attic is gone"))

    assert "waits for the user's approval" in bridge.run("__llm_tool__burn").error.message
    assert "The same call" in bridge.run("__llm_tool__burn").error.message
    answer(home, allow=True)
    wait_for(lambda: heard(bridge, "ashes"))
    assert notes(home, "burnt") == ["burnt"]
