import asyncio
import io
import json
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing

import pytest
from PIL import Image

from companion.provider import KEY, Provider, calls, image, images_in, refuses, says
from nekohost.companion import Companion
from nekohost.companion.events import DeltaEvent
from nekohost.host import Host, HostError
from nekohost.models import Models
from nekohost.server.routes.chat import _events as chat_events
from nekohost.support.tokens import count_tokens
from support import wait_for


def spoken(request):
    return [(message["role"], message["content"]) for message in request["messages"][1:]]


def test_the_model_gets_the_persona_and_the_history_also_after_a_restart(chat, provider):
    chat.configure(persona="You love {braces}.")
    provider.script(says("Hel", "lo"))
    assert chat.say("こんにちは") == "Hello"
    chat.close()
    chat.open()
    chat.say("again")

    assert provider.last.keys() == {"model", "messages", "stream", "stream_options"}
    assert provider.keys[-1] == f"Bearer {KEY}"
    system = provider.last["messages"][0]["content"]
    assert system.startswith("Your name is Mika. You are talking with Ada. You love {braces}.")
    assert spoken(provider.last) == [
        ("user", "こんにちは"),
        ("assistant", "Hello"),
        ("user", "again"),
    ]
    assert chat.texts() == ["こんにちは", "Hello", "again", "ok"]


def test_old_turns_leave_the_request_but_not_the_chat(chat, provider):
    chat.configure(context_tokens=2000)
    for number in range(7):
        chat.say(f"{number} " + "猫" * 500)
    sent = [text for _, text in spoken(provider.last)]
    assert [text[0] for text in sent[::2]] == ["4", "5", "6"]
    assert count_tokens("".join(sent)) < 2000
    assert len(chat.items("user")) == 7


@pytest.mark.parametrize(
    ("text", "images", "reason"),
    [
        (" ", [], "empty"),
        ("x" * 100_000, [], "Shorten it"),
        ("look", [b"not an image"], "not an image"),
        ("look", [b""] * 9, "at most 8"),
    ],
    ids=["empty", "long", "broken", "many"],
)
def test_a_message_that_cannot_be_sent_is_refused_whole(chat, provider, text, images, reason):
    with pytest.raises(HostError, match=reason):
        chat.say(text, *images)
    assert chat.items() == provider.requests == []


def test_a_reply_shows_as_it_streams_and_stopping_keeps_what_was_said(chat, provider):
    provider.script(says("Once ", "upon", threading.Event(), " a time"))
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(chat.say, "a story")
        wait_for(lambda: chat.texts("assistant") == ["Once upon"])
        chat.stop()
        assert reply.result() == "Once upon"
    assert chat.items("assistant")[0]["status"] == "stopped"
    chat.say("go on")
    assert spoken(provider.last)[1] == ("assistant", "Once upon")


def test_the_conversation_reaches_the_bus_and_message_handlers(chat, load):
    plugin = load("""
        @message(id="hear")
        async def hear(self, text, sender, role):
            self.report_status({"heard": [text, sender, role]})

        @plugin_entry()
        async def recall(self):
            return [each.content for each in await self.bus.memory.get(bucket_id="Mika")]
    """)
    chat.say("hello")
    assert wait_for(lambda: plugin.status) == {"heard": ["hello", "Ada", "user"]}
    assert plugin.call("recall")[-1] == "hello"
    turns = [(turn.turn_type, turn.content) for turn in chat.bus("conversations")]
    assert turns == [("user_message", "hello"), ("assistant_message", "ok")]


def test_an_attachment_is_fitted_and_becomes_one_frame_of_the_bytes_sent(chat, provider):
    chat.say("look", image((2560, 720)))
    [(mime, sent)] = images_in(provider.last)
    assert (mime, Image.open(io.BytesIO(sent)).size) == ("image/jpeg", (2385, 671))
    chat.say("and its colour?")
    assert images_in(provider.last) == [(mime, sent)]

    [frame] = chat.bus("frames")
    assert (frame.source, frame.mime, frame.metadata) == ("user", mime, {})
    assert frame.image_base64 in json.dumps(provider.last)
    assert frame.turn_id


def test_an_image_that_the_provider_refused_is_no_frame_and_is_not_sent_again(chat, provider):
    provider.script(refuses(400, "images are not supported"))
    with pytest.raises(HostError, match="images are not supported"):
        chat.say("look", image())
    chat.say("never mind")
    assert spoken(provider.last) == [("user", "look\n\nnever mind")]
    assert chat.bus("frames") == []


@pytest.mark.parametrize(
    ("replies", "reason", "kept"),
    [
        ([refuses(401, f"Bad key {KEY}")], r"Check the key.*401: Bad key \[key\]", []),
        ([refuses(429)] * 3, "busy.*429", []),
        ([refuses(429, retry_after="3600")], "busy.*429", []),
        ([refuses(503)] * 3, "503", []),
        ([says("Half", finish=None)], "broke off", [("assistant", "Half")]),
        ([says(b"<html>", finish=None)], "no chat reply", []),
        ([says(b"data: {oops\n\n")], "no chat reply", []),
        ([says(b'data: {"error": {"message": "overloaded"}}\n\n')], "overloaded", []),
    ],
)
def test_a_failing_provider_is_explained_and_the_history_stays(
    chat, provider, replies, reason, kept
):
    chat.say("first")
    provider.script(*replies)
    with pytest.raises(HostError, match=reason) as failure:
        chat.say("second")
    assert len(provider.requests) == 1 + len(replies)
    assert chat.texts("notice") == [failure.value.message]

    assert chat.say("third") == "ok"
    rest = [("user", "second"), *kept, ("user", "third")] if kept else [("user", "second\n\nthird")]
    assert spoken(provider.last) == [("user", "first"), ("assistant", "ok"), *rest]


def test_half_a_character_from_the_provider_does_not_spoil_the_history(chat, provider):
    provider.script(says("Hi ", "\ud83d"))
    assert [chat.say("hello"), chat.say("again")] == ["Hi \ufffd", "ok"]


def test_half_a_character_from_the_user_is_replaced(chat, provider):
    chat.say("Hi \ud83d")
    assert (chat.texts("user"), spoken(provider.last)) == (["Hi \ufffd"], [("user", "Hi \ufffd")])


def test_the_first_releases_key_moves_to_the_saved_models(chat, provider, neko):
    chat.close()
    layout = neko.host.layout
    layout.models.unlink()
    old = {"format": 1, "user": "Bo", "url": provider.url, "model": "old", "key": KEY}
    layout.companion.write_text(json.dumps(old))
    for _ in range(2):
        chat.open()
        chat.say("hello")
        chat.close()
    assert (provider.last["model"], provider.keys[-1]) == ("old", f"Bearer {KEY}")
    assert json.loads(layout.companion.read_bytes()) == {"format": 1, "user": "Bo"}


def test_a_passing_fault_is_retried(chat, provider):
    provider.script(refuses(500), refuses(429), says("there"))
    assert chat.say("hello") == "there"
    assert provider.requests[0] == provider.requests[2]


def test_a_stalled_stream_is_given_up(chat, provider):
    chat.configure(timeout_seconds=0.3)
    provider.script(says(b": keep-alive\n\n", threading.Event()))
    with pytest.raises(HostError, match=r"silent for 0\.3 s"):
        chat.say("hello")


def test_empty_chunks_do_not_keep_a_stalled_stream_alive(chat, provider):
    class Pause(threading.Event):
        def wait(self, timeout):
            super().wait(0.05)

    chat.configure(timeout_seconds=0.3)
    provider.script(says(*[{"role": "assistant", "content": ""}, Pause()] * 100))
    with pytest.raises(HostError, match="silent"):
        chat.say("hello")


def test_a_viewer_that_falls_behind_starts_over_instead_of_piling_up(chat, neko):
    async def watch():
        async with aclosing(chat_events(chat.companion)) as events:
            await anext(events)
            for _ in range(40):
                chat.companion.feed.events.emit(DeltaEvent(1, "x" * 500_000))
            return await anext(events)

    batch = neko.do(watch)
    assert (len(batch) < 1000, b'"history"' in batch) == (True, True)


@pytest.mark.parametrize("turns", range(5))
async def test_a_companion_that_has_only_just_begun_can_end(tmp_path, turns):
    async with Host(data=tmp_path) as host:
        before = asyncio.all_tasks()
        async with asyncio.timeout(30), Companion(host, Models(host.layout)).running():
            for _ in range(turns):
                await asyncio.sleep(0)
        assert asyncio.all_tasks() <= before


def test_an_endless_tool_loop_is_stopped(chat, provider):
    provider.script(*[calls(("nothing", {}))] * 20)
    with pytest.raises(HostError, match="after 8 rounds"):
        chat.say("go")
    assert len(provider.requests) == 8


def test_with_no_model_the_chat_says_how_to_set_one_and_plugins_still_hear(chat):
    chat.configure(url="")
    with pytest.raises(HostError, match="NEKOHOST_MODEL_URL"):
        chat.say("hello")
    assert [item["kind"] for item in chat.items()] == ["user", "notice"]
    assert [turn.content for turn in chat.bus("conversations")] == ["hello"]


def test_clearing_forgets_everything(chat, provider, neko):
    chat.say("my secret")
    neko.do(chat.companion.clear)
    chat.say("hello")
    assert spoken(provider.last) == [("user", "hello")]
    assert not any(b"my secret" in f.read_bytes() for f in neko.host.layout.own.glob("chat.db*"))


def test_the_key_is_private_and_never_follows_a_change_of_server(chat, neko):
    file = neko.host.layout.models
    assert KEY in file.read_text()
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    assert KEY not in str(chat.companion.settings.view())

    with Provider() as other:
        neko.do(chat.companion.test_connection, {"url": other.url})
        assert chat.companion.settings.view()["has_key"]
        chat.configure(url=other.url)
        chat.say("hello")
        assert other.keys == ["Bearer none"] * 2


@pytest.mark.parametrize(
    "change", [{"url": "localhost:1"}, {"key": "ｓｋ"}, {"character": " "}, {"colour": 1}]
)
def test_a_bad_setting_is_named_and_nothing_is_saved(chat, change):
    before = chat.companion.settings.view()
    with pytest.raises(HostError, match=next(iter(change))):
        chat.configure(model="other", **change)
    assert chat.companion.settings.view() == before


def test_files_of_a_newer_release_are_left_alone(chat, neko):
    chat.say("hello")
    chat.close()
    settings = neko.host.layout.own / "companion.json"
    settings.write_text('{"format": 2}')
    with closing(sqlite3.connect(neko.host.layout.own / "chat.db")) as history:
        history.execute("PRAGMA user_version = 99")
    chat.open()
    for attempt in (lambda: chat.configure(user="Bo"), chat.items):
        with pytest.raises(HostError, match="newer nekohost"):
            attempt()
    assert settings.read_text() == '{"format": 2}'


def test_a_proxy_that_cannot_be_used_is_named(chat, provider, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{provider.server_port}")
    chat.configure(url="https://a.invalid/v1")
    with pytest.raises(HostError, match="ALL_PROXY"):
        chat.say("hello")
