import tomllib

import httpx
import pytest

from support import wait_for


def start_run(server, entry_id, **fields):
    reply = server.http.post("/runs", json={"plugin_id": "demo", "entry_id": entry_id, **fields})
    assert reply.json()["run_token"]
    return reply.json()["run_id"]


def run_when(server, run_id, condition=lambda run: run["finished_at"]):
    return wait_for(lambda: condition(run := server.http.get(f"/runs/{run_id}").json()) and run)


def test_a_call_answers_with_the_envelope_in_one_round_trip(server):
    envelope = server.call("demo", "echo", text="猫")
    assert envelope.pop("time").endswith("Z")
    data = ["猫", 0, False, [], None]
    assert envelope == {
        "success": True,
        "code": 0,
        "data": data,
        "message": "",
        "error": None,
        "trace_id": None,
    }
    assert server.http.post("/api/call/demo/port").json()["data"] == str(server.port)
    assert len(server.call("demo", "big", size=33 * 2**20)["data"]) == 33 * 2**20


def test_each_failure_has_its_code_and_names_its_cause(server):
    failed = server.call("demo", "fail")
    assert (failed["success"], failed["code"], failed["data"]) == (False, 500, None)
    message = "Plugin 'demo' entry 'fail' execution failed: no luck"
    assert failed["error"] == {
        "code": "UNLUCKY",
        "message": message,
        "details": {"tries": 1},
        "retriable": False,
    }
    assert "raise ValueError" in server.call("demo", "boom")["error"]["traceback"]
    assert "no entry 'nope'" in server.call("demo", "nope")["error"]["message"]
    unknown = server.call("nobody", "echo")
    assert (unknown["code"], unknown["error"]["code"]) == (404, "NOT_FOUND")


@pytest.mark.parametrize("body", [b"{broken", b"[1]", b"\xff", b'{"a":' + b"[" * 100_000], ids=len)
def test_a_malformed_body_is_refused(server, body):
    for path in ("/api/call/demo/echo", "/runs"):
        reply = server.http.post(path, content=body)
        assert (reply.status_code, reply.headers["X-Error-Code"]) == (422, "MALFORMED_BODY")


def test_a_run_is_created_polled_and_exported(server):
    run_id = start_run(server, "echo", args={"count": 2}, trace_id="t", idempotency_key="once")
    run = run_when(server, run_id)
    assert (run["status"], run["progress"], run["stage"], run["error"]) == (
        "succeeded",
        1,
        "done",
        None,
    )
    (item,) = server.http.get(f"/runs/{run_id}/export").json()["items"]
    assert (item["type"], item["category"], [item["export_item_id"]]) == (
        "json",
        "system",
        run["result_refs"],
    )
    assert (item["json"]["data"][1], item["json"]["trace_id"]) == (2, "t")
    assert start_run(server, "echo", idempotency_key="once") == run_id
    for _ in range(250):
        server.call("demo", "echo")
    assert server.http.get(f"/runs/{run_id}").status_code == 200
    assert server.http.get("/runs/unknown").headers["X-Error-Code"] == "RUN_NOT_FOUND"


def test_a_run_shows_progress_and_can_be_cancelled_or_run_out_of_time(server):
    run_id = start_run(server, "wait")
    assert run_when(server, run_id, lambda run: run["stage"] == "waiting")["progress"] == 0.5
    assert server.http.post(f"/runs/{run_id}/cancel", json={"reason": "bored"}).json()[
        "cancel_requested"
    ]
    run = run_when(server, run_id)
    assert (run["status"], run["cancel_reason"], run["error"]["code"]) == (
        "canceled",
        "bored",
        "CANCELED",
    )
    assert server.http.post(f"/runs/{run_id}/cancel").json()["status"] == "canceled"
    page = server.http.get(f"/runs/{run_id}/export").json()
    assert ([item["text"] for item in page["items"]], page["next_after"]) == (["begun"], None)

    late = run_when(server, start_run(server, "wait", args={"_ctx": {"entry_timeout": 0.1}}))
    assert (late["status"], late["error"]["code"]) == ("timeout", "TIMEOUT")


def test_plugins_are_listed_stopped_started_and_reloaded(server):
    def hello():
        return next(p for p in server.http.get("/plugins").json()["plugins"] if p["id"] == "hello")

    assert server.plugin("hello")["status"] == "running"
    assert hello()["entries"][1]["llm_result_fields"] == ["total"]
    assert server.http.post("/plugin/hello/stop").json()["success"]
    assert (hello()["status"], hello()["entries"][0]["event_key"]) == ("stopped", "hello.greet")
    error = server.call("hello", "roll")["error"]
    assert (error["code"], error["retriable"]) == ("NOT_READY", True)
    again = server.http.post("/plugin/hello/stop")
    assert (again.status_code, again.headers["X-Error-Code"]) == (404, "PLUGIN_NOT_RUNNING")
    assert [server.http.post("/plugin/hello/start").status_code for _ in "ab"] == [200, 200]
    pid = hello()["pid"]
    assert server.http.post("/plugin/hello/reload").json()["plugin_id"] == "hello"
    assert server.http.get("/server/info").json()["running_plugins_status"]["hello"]["pid"] != pid
    assert server.http.post("/plugin/nobody/start").status_code == 404


def test_an_uploaded_image_and_a_reported_status_are_served(server):
    image = server.http.get(server.call("demo", "upload")["data"]["url"])
    assert (image.headers["Content-Type"], image.content[:2]) == ("image/jpeg", b"\xff\xd8")
    assert server.http.get("/media/gone").status_code == 404
    assert server.http.get("/plugin/status?plugin_id=demo").json()["status"] == {
        "status": "uploading"
    }
    assert "hello" in server.http.get("/plugin/status").json()["plugins"]


def test_putting_back_the_whole_config_saves_only_the_changes(server):
    current = server.http.get("/plugin/demo/config").json()
    config = current["config"]
    config["search"]["timeout"] = 5
    assert (
        server.http.put("/plugin/demo/config", json={"config": config}).json()["config"] == config
    )
    server.http.put("/plugin/demo/config", json={"config": {"other": {"kept": 2}}})
    with open(current["config_path"], "rb") as file:  # noqa: PTH123
        assert tomllib.load(file) == {"search": {"timeout": 5}, "other": {"kept": 2}}
    for refused in ({"plugin": {"id": "else"}}, {"search": {"timeout": None}}):
        assert server.http.put("/plugin/demo/config", json={"config": refused}).status_code == 400


def test_a_caller_that_hangs_up_cancels_its_call(server):
    with pytest.raises(httpx.ReadTimeout):
        server.http.post("/api/call/demo/wait", json={"label": "abandoned"}, timeout=1)
    wait_for(lambda: "abandoned stopped" in server.cli("logs", "demo", "-n", "1").stdout)


def test_a_writable_folder_is_served_with_the_files_written_later(server):
    for name in ("index.html", "later.txt"):
        assert server.call("demo", "publish", name=name)["data"]
        assert server.http.get(f"/plugin/demo/ui/{name}").text == f"This is {name}."


@pytest.mark.parametrize("path", ["/health", "/ready"])
def test_a_monitor_may_ask_with_head_and_no_token(server, path):
    asked = [httpx.request(how, server.url + path, trust_env=False) for how in ("GET", "HEAD")]
    assert asked[1].status_code == asked[0].status_code != 401
