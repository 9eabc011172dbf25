import base64
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from companion.provider import image, images_in, refuses, says
from nekohost.companion import transcript, waiting_pushes
from nekohost.companion.turn import Turn
from support import wait_for

PUSHER = """
    @plugin_entry(metadata={"agent_hidden": True})
    async def push(self, text=None, parts=(), upload=None, **options):
        del options["_ctx"]
        parts = [*parts, *([{"type": "text", "text": text}] if text else [])]
        if upload:
            parts.append(await self.ctx.images.upload(upload))
        assert self.push_message(parts=parts, **options)["submitted"]
"""


@pytest.fixture
def pusher(chat, load):
    return load(PUSHER)


@pytest.fixture
def push(pusher):
    return lambda text=None, **options: pusher.call("push", text=text, **options)


@contextmanager
def while_speaking(chat, provider):
    """Pushes made in this block all wait for the same turn."""
    release, before = threading.Event(), len(provider.requests)
    provider.script(says("one moment", release))
    with ThreadPoolExecutor() as threads:
        threads.submit(chat.say, "hello")
        wait_for(lambda: len(provider.requests) > before)
        yield
        assert len(provider.requests) == before + 1
        release.set()


def latest(provider):
    content = provider.last["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def test_visibility_and_ai_behavior_are_independent(chat, provider, push):
    places = ([], ["chat"], ["hud"], ["chat", "hud"])
    for visibility, behavior in itertools.product(places, ("respond", "read", "blind")):
        text, replies = f"<{visibility} {behavior}>", len(chat.items("assistant"))
        push(text, visibility=visibility, ai_behavior=behavior)
        if behavior == "respond":
            wait_for(lambda n=replies: len(chat.items("assistant")) > n)
            assert latest(provider) == f"[Event from plugin demo]\n{text}"
        chat.say("hello")
        background = f"[Background from plugin demo]\n{text}\n\n" * (behavior == "read")
        assert latest(provider) == f"{background}hello"
        assert len(chat.items("assistant")) == replies + 1 + (behavior == "respond")
        assert (text in str(provider.last)) == (behavior != "blind")
        assert (text in chat.texts("push")) == ("chat" in visibility)


def test_waiting_pushes_come_as_one_batch_by_priority(chat, provider, push, pusher):
    with while_speaking(chat, provider):
        push("low {MASTER_NAME} {LANLAN_NAME} {other}", visibility=["chat"])
        push("old score", coalesce_key="score", priority=5)
        push("urgent", priority=9)
        push("new score", coalesce_key="score", priority=5)
        push("stale", metadata={"expires_in_s": 0.001})
        time.sleep(0.01)
    wait_for(lambda: len(chat.bus("conversations")) == 4)
    assert latest(provider).splitlines()[1::3] == ["urgent", "new score", "low Ada Mika {other}"]
    assert chat.texts("push") == ["low Ada Mika {other}"]
    assert any("1 of its pushes expired" in line for line in pusher.logs)
    kinds = [turn.turn_type for turn in chat.bus("conversations")]
    assert kinds[2:] == ["proactive_instruction", "proactive_reply"]


def test_a_plugin_replaces_only_its_own_waiting_pushes(chat, provider, push, load):
    other = load(PUSHER, id="other")
    with while_speaking(chat, provider):
        push("my old score", coalesce_key="score")
        other.call("push", text="their score", coalesce_key="score")
        push("my new score", coalesce_key="score")
    wait_for(lambda: len(chat.bus("conversations")) == 4)
    assert latest(provider).splitlines()[1::3] == ["their score", "my new score"]


def test_a_chatty_plugin_is_paced_and_does_not_silence_another(chat, provider, push, pusher, load):
    for number in range(5):
        push(f"news {number}")
        wait_for(lambda n=number: len(chat.items("assistant")) > n)
    for number in range(40):
        push(f"noise {number}", priority=number == 0)
    load(PUSHER, id="alarm").call("push", text="wake up", priority=9)
    wait_for(lambda: len(chat.items("assistant")) == 6)
    assert latest(provider).splitlines()[1:5:3] == ["wake up", "noise 0"]
    assert latest(provider).count("noise") == 32
    assert any("never reached the model" in line for line in pusher.logs)
    chat.say("hello")
    assert len(provider.requests) == 7


def test_inline_and_uploaded_images_reach_the_model_and_other_urls_do_not(
    chat, provider, push, pusher
):
    parts = [
        {"type": "image", "data": image(), "mime": "image/png"},
        {"type": "image", "url": f"{provider.url}/elsewhere.png"},
        {"type": "image", "data": b"broken"},
        {"type": "audio", "data": b"RIFF", "mime": "audio/wav"},
    ]
    push("see", parts=parts, upload=image((90, 90)))
    wait_for(lambda: chat.items("assistant"))
    content = provider.last["messages"][-1]["content"]
    assert [part["type"] for part in content] == ["image_url", "image_url", "text"]
    assert "elsewhere" not in str(provider.last)
    frames = [(f.mime, base64.b64decode(f.image_base64)) for f in chat.bus("frames")]
    assert frames == images_in(provider.last)
    assert {frame.source for frame in chat.bus("frames")} == {"plugin"}
    assert len([line for line in pusher.logs if "not sent to the model" in line]) == 2


def test_only_the_newest_three_read_images_wait_and_none_is_a_frame_yet(chat, provider, push):
    for size in range(10, 15):
        push(parts=[{"type": "image", "data": image((size, size))}], ai_behavior="read")
    push(parts=[{"type": "image", "data": image()}], ai_behavior="blind", visibility=["chat"])
    assert chat.bus("frames") == []
    chat.say("hello")
    assert len(images_in(provider.last)) == len(chat.bus("frames")) == 3


def test_media_is_kept_for_the_chat_and_only_allowed_domains_start_playing(chat, push, neko):
    def play(url):
        return {"type": "ui_action", "action": "media_play_url", "url": url, "name": "Song"}

    allow = {"type": "ui_action", "action": "media_allowlist_add", "domains": ["music.invalid"]}
    push(parts=[allow], ai_behavior="blind")
    parts = [
        {"type": "audio", "data": b"RIFF", "mime": "audio/wav"},
        {"type": "image", "data": b"<svg/>", "mime": "image/svg+xml"},
        play("https://cdn.music.invalid/a.mp3"),
        play("https://notmusic.invalid/a.mp3"),
        play("javascript:alert(1)"),
    ]
    push(parts=parts, visibility=["chat"], ai_behavior="blind")
    [item] = chat.items("push")
    assert [part.get("autoplay") for part in item["parts"]] == [None, None, True, False]
    media = chat.companion.feed.transcript.media
    stored = [neko.do(media, part["url"].rpartition("/")[2]) for part in item["parts"][:2]]
    assert stored == [(b"RIFF", "audio/wav"), (b"<svg/>", "application/octet-stream")]


def test_without_the_network_right_an_address_is_shown_and_not_played(chat, pusher, push):
    pusher.deny("network")
    parts = [
        {"type": "ui_action", "action": "media_allowlist_add", "domains": ["music.invalid"]},
        {"type": "ui_action", "action": "media_play_url", "url": "https://music.invalid/secret"},
        {"type": "audio", "url": "/plugin/own/ui/a.mp3"},
    ]
    push(parts=parts, visibility=["chat"], ai_behavior="blind")
    [item] = chat.items("push")
    assert item["parts"] == [{"type": "text", "text": parts[1]["url"]}, parts[2]]


def test_with_no_model_a_push_that_wanted_a_reply_is_shown(chat, provider, push):
    chat.configure(model="")
    push("Time for tea")
    push("background", ai_behavior="read")
    assert chat.texts() == ["Time for tea"]
    assert chat.items()[0]["status"] == "unanswered"


def test_a_flood_of_pushes_never_costs_the_conversation(chat, push, monkeypatch):
    monkeypatch.setattr(transcript, "KEPT_PUSHES", 2)
    chat.say("keep me")
    for text in "abcd":
        push(text, visibility=["chat"], ai_behavior="blind")
    assert chat.texts() == ["keep me", "ok", "c", "d"]


def test_a_push_that_the_model_fails_to_answer_is_shown(chat, provider, push):
    provider.script(refuses(401))
    push("Time for tea")
    wait_for(lambda: chat.items("notice"))
    assert [(i["status"], i["parts"][0]["text"]) for i in chat.items("push")] == [
        ("unanswered", "Time for tea")
    ]


def test_a_push_that_expires_while_paced_is_shown_unless_it_was_meant_to(chat, push, monkeypatch):
    monkeypatch.setattr(waiting_pushes, "RESPOND_SECONDS", 0.05)
    chat.configure(unprompted_per_hour=0)
    push("Enemy ahead", metadata={"expires_in_s": 0.01})
    push("Already seen", visibility=["chat"])
    push("Time for tea")
    wait_for(lambda: "Time for tea" in chat.texts("push"))
    assert chat.texts() == ["Already seen", "Time for tea"]


def test_a_push_that_does_not_fit_waits_and_is_not_cut(chat, provider, push):
    texts = [letter * 3000 for letter in "abc"]
    with while_speaking(chat, provider):
        for text in texts:
            push(text)
    wait_for(lambda: "ccc" in latest(provider))
    assert all(text in str(provider.last) for text in texts)


def test_an_unforeseen_failure_is_shown_and_later_pushes_are_answered(chat, push, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Turn, "run", lambda *_: 1 / 0)
        push("first")
        assert "ZeroDivisionError" in wait_for(lambda: chat.texts("notice"))[0]
    push("second")
    wait_for(lambda: chat.items("assistant"))


def test_a_paced_plugin_cannot_crowd_out_the_one_that_is_due(chat, provider, push, load):
    alarm = load(PUSHER, id="alarm")
    chat.configure(unprompted_per_hour=1)
    push("first")
    wait_for(lambda: chat.items("assistant"))
    for _ in range(3):
        push("noise " * 1000, priority=9)
    alarm.call("push", text="wake up")
    wait_for(lambda: len(chat.items("assistant")) == 2)
    assert latest(provider).endswith("wake up")


def test_a_damaged_image_of_any_format_costs_only_itself(chat, provider, push):
    push("see", parts=[{"type": "image", "data": image(format="QOI")[:15]}])
    wait_for(lambda: chat.items("assistant"))
    assert latest(provider).endswith("see")
