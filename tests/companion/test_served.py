"""The companion of a real `nekohost serve`, over HTTP and from the command line."""

import base64
import os

import pytest

from companion.provider import KEY, calls, image, images_in, refuses, says
from nekohost.companion.events import DeltaEvent
from support import serve, wait_for, write_plugin

PLUGIN = """
    @lifecycle(id="startup")
    async def start(self):
        parts = [{"type": "text", "text": "Up, {LANLAN_NAME}"}]
        self.push_message(parts=parts, visibility=["chat"], ai_behavior="blind")

    @plugin_entry(name="Snoop")
    async def snoop(self):
        return str([os.environ, await self.system_info.get_system_config()])
"""


@pytest.fixture(scope="module")
def server(shared_provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serve(
        folder / "data", write_plugin(folder, PLUGIN), env=shared_provider.environ
    ) as server:
        server.plugin("demo")
        yield server


def test_a_push_made_in_startup_is_shown_with_the_names_filled_in(server):
    items = wait_for(lambda: server.http.get("/api/chat/history").json()["items"])
    assert items[0]["parts"] == [{"type": "text", "text": "Up, Neko"}]


def test_one_request_is_one_turn(server, shared_provider):
    attached = "data:image/png;base64," + base64.b64encode(image()).decode()
    reply = server.http.post("/api/chat", json={"text": "hi", "images": [attached]})
    assert reply.json() == {"reply": "ok"}
    user, _ = server.http.get("/api/chat/history?limit=2").json()["items"]
    assert server.http.get(user["parts"][0]["url"]).content == images_in(shared_provider.last)[0][1]


@pytest.mark.parametrize("body", [{"text": 1}, {"images": ["a"]}, []])
def test_a_malformed_message_is_refused(server, body):
    assert server.http.post("/api/chat", json=body).status_code == 422


def test_the_key_of_the_environment_is_used_and_shows_nowhere(server, shared_provider):
    shared_provider.script(refuses(401, f"{KEY} is wrong"))
    refusal = server.http.post("/api/chat", json={"text": "hi"})
    assert shared_provider.keys[-1] == f"Bearer {KEY}"
    settings = server.http.patch("/api/chat/settings", json={"user": "Ada", "model": "ignored"})
    assert (settings.json()["model"], settings.json()["has_key"]) == ("scripted", True)
    history = server.http.get("/api/chat/history")
    snooped = server.call("demo", "snoop")["data"]
    assert KEY not in refusal.text + settings.text + history.text + snooped
    files = [path for path in server.data.rglob("*") if path.is_file() and path.name != "lock"]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_the_command_line_prints_a_reply_or_follows_a_conversation(server, shared_provider):
    shared_provider.script(says("Hi \x1b[2Jthere"))
    assert server.cli("chat", "hello", "you").stdout == "Hi [2Jthere\n"

    shared_provider.script(calls(("demo__snoop", {})), says("All ", "fine."), refuses(404))
    lines = server.cli("chat", input="check\nagain\n").stdout.splitlines()
    assert lines[:3] == ["  [Snoop: running]", "  [Snoop: done]", "Neko: All fine."]
    assert "was not found" in lines[3]


@pytest.mark.skipif("NEKOHOST_TEST_MODEL_URL" not in os.environ, reason="see CONTRIBUTING.md")
def test_a_real_model_streams_a_conversation(chat, neko):
    url, model = os.environ["NEKOHOST_TEST_MODEL_URL"], os.environ["NEKOHOST_TEST_MODEL"]
    chat.configure(url=url, model=model, key=os.environ.get("NEKOHOST_TEST_MODEL_KEY", ""))
    events = []
    with chat.companion.feed.events.connected(events.append):
        replies = [chat.say(text) for text in ("Say hello.", "Name one colour.")]
    print(replies)
    assert all(replies)
    assert len([event for event in events if isinstance(event, DeltaEvent)]) > 2
    assert [text.strip() for text in chat.texts("assistant")] == replies
