"""The routes of plugins' pages, and who may use them."""

import json
import mimetypes

import httpx
import pytest

BASE = "/plugin/showcase"


@pytest.fixture(scope="module")
def pages(client):
    return client.get(f"{BASE}/ui-info").json()["origin"]


@pytest.fixture(scope="module")
def stranger(served):
    with httpx.Client(base_url=served.address.url, timeout=30) as client:
        yield client


def context(client, surface_id, **params):
    return client.get(f"{BASE}/hosted-ui/context", params={"id": surface_id, **params}).json()


def act(client, action, surface_id="main", **args):
    body = {"args": args, "surface_id": surface_id}
    return client.post(f"{BASE}/hosted-ui/action/{action}", json=body)


def test_context_is_translated_and_its_actions_are_sorted(client):
    reply = context(client, "kit", locale="ja")
    assert (reply["surface"]["title"], reply["state"]["greeting"]) == ("部品", "こんにちは、Mio")
    assert [it["label"] for it in reply["actions"]] == ["追加", "Reset", "Refuse", "Order", "Wait"]
    assert reply["config"]["value"]["plugin"]["id"] == "showcase"


def test_a_surface_sees_only_what_its_permissions_allow(client):
    reply = context(client, "broken")
    assert (reply["state"], reply["actions"], reply["config"]["value"]) == ({}, [], {})


def test_a_failing_provider_leaves_the_actions(client):
    reply = context(client, "faults")
    assert (reply["state"], len(reply["actions"])) == ({}, 5)
    assert "no state today" in reply["warnings"][0]["message"]


def test_an_action_gives_its_value_or_its_finished_envelope(client):
    assert act(client, "reset").json()["result"]["data"] == {"count": 0}
    reply = {"plugin_id": "showcase", "action_id": "add", "result": {"count": 2}}
    assert act(client, "bump", amount=2).json() == reply


@pytest.mark.parametrize(
    ("action", "surface_id", "status", "code"),
    [
        ("bump", "absent", 404, "PLUGIN_UI_SURFACE_NOT_FOUND"),
        ("bump", "broken", 403, "PLUGIN_UI_ACTION_FORBIDDEN"),
        ("private", "main", 403, "PLUGIN_UI_ACTION_FORBIDDEN"),
        ("refuse", "main", 500, "PLUGIN_UI_ACTION_FAILED"),
    ],
)
def test_a_refused_action_says_why(client, action, surface_id, status, code):
    reply = act(client, action, surface_id)
    assert (reply.status_code, reply.headers["X-Error-Code"]) == (status, code)


def test_a_stopped_plugin_keeps_its_pages(client, served):
    served.showcase.stop()
    try:
        reply = context(client, "kit")
        assert (reply["state"], reply["actions"], reply["warnings"]) == ({}, [], [])
        assert act(client, "bump").status_code == 409
        assert client.get(f"{BASE}/ui/").headers["Cache-Control"] == "no-store"
    finally:
        served.showcase.restart()


@pytest.mark.parametrize("path", [f"{BASE}/ui/page.js", "/assets/frame/panel.js"])
def test_a_sandbox_gets_scripts_whatever_the_system_calls_them(stranger, monkeypatch, path):
    monkeypatch.setattr(mimetypes, "guess_type", lambda name: ("text/plain", None))
    headers = stranger.get(path, headers={"Origin": "null"}).headers
    assert headers["Content-Type"].startswith("text/javascript")
    assert headers["Access-Control-Allow-Origin"] == "*"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("ui/%2e%2e/plugin.toml", 403),
        ("ui/absent", 404),
        ("ui/%00", 404),
        ("ui-api/i18n/ja.json", 200),
        ("ui-api/i18n/fr.json", 404),
        ("ui-api/events", 401),
        ("hosted-ui/context", 401),
        ("hosted-ui/source?id=kit", 401),
        ("ui-info", 401),
    ],
)
def test_only_static_files_and_catalogs_need_no_token(stranger, path, status):
    assert stranger.get(f"{BASE}/{path}").status_code == status


def test_a_page_never_runs_on_the_managers_origin(stranger, served, pages):
    navigation = {"Sec-Fetch-Mode": "navigate", "Host": f"localhost:{served.address.port}"}
    moved = stranger.get(f"{BASE}/ui/?a=1", headers=navigation).headers["Location"]
    assert moved == f"{pages}{BASE}/ui/?a=1"
    policy = stranger.get(moved, headers={"Sec-Fetch-Mode": "navigate"}).headers
    assert policy["Content-Security-Policy"] == f"frame-ancestors 'self' {served.address.url}"
    assert stranger.get(f"{BASE}/ui/").headers["Content-Security-Policy"] == "sandbox"


def test_pages_cannot_reach_management(client, pages):
    assert client.get(f"{pages}/server/info").status_code == 200
    assert client.post(f"{pages}{BASE}/stop").status_code == 404
    for origin in (pages, "null"):
        assert client.post(f"{BASE}/stop", headers={"Origin": origin}).status_code == 403


def test_only_a_plugins_own_process_pushes_without_a_token(client, stranger, served):
    with client.stream("GET", f"{BASE}/ui-api/events") as stream:
        events = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data"))
        assert next(events)["type"] == "hello"
        assert stranger.post(f"{BASE}/ui-api/push", content="forged").status_code == 401
        run = served.showcase.run("push", plugin_id="showcase", text="にゃ")
        assert next(events) == {"text": "にゃ"}
        ending = {"type": "run", "plugin_id": "showcase", "run_id": run.id, "status": "succeeded"}
        assert next(events) == ending
    assert served.showcase.call("push", plugin_id="focus_timer", text="forged") == 401


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"42", 200), (b" ", 400), (b'{"data": 1}', 400), (b"\xff", 400), (b"x" * 2**20 + b"x", 413)],
    ids=["text", "blank", "no text", "not UTF-8", "too large"],
)
def test_a_push_needs_text_within_the_limit(client, body, status):
    reply = client.post(f"{BASE}/ui-api/push", content=body)
    assert (reply.status_code, reply.json()["ok"]) == (status, status == 200)


def test_a_browser_need_not_download_an_unchanged_script_again(client):
    address = "/assets/manager/main.js"
    kept = {"If-None-Match": client.get(address).headers["ETag"]}
    assert client.get(address, headers=kept).status_code == 304
    assert client.get("/assets/manager/main.css", headers=kept).status_code == 200
