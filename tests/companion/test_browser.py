"""The chat and the model's settings, in the manager."""

import io
import threading
import wave

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, chromium, page  # noqa: F401
from companion.pages import attach, send
from companion.provider import KEY, calls, image, images_in, refuses, says
from support import serving_over_http

PLUGIN = """
    @plugin_entry(name="Forecast")
    async def forecast(self, city: str):
        self.go = asyncio.Event()
        await self.run_update(progress=0.4, message="Asking the sky")
        await self.go.wait()
        return {"sky": "clear"}

    @plugin_entry(metadata={"agent_hidden": True})
    async def release(self):
        self.go.set()

    @plugin_entry(metadata={"agent_hidden": True})
    async def show(self, parts):
        self.push_message(parts=parts, visibility=["chat"], ai_behavior="blind")
"""


@pytest.fixture
def tab(page, neko, provider, monkeypatch):  # noqa: F811
    """A signed-in browser, and a host that has no model yet."""
    for variable in provider.environ:
        monkeypatch.delenv(variable, raising=False)
    with serving_over_http(neko) as address:
        page.request.get(f"{address.url}/?token={address.token}", max_redirects=0)
        page.origin = address.url
        yield page
        page.goto("about:blank")


def forgive(tab, count):
    """Chromium logs each refused request as an error."""
    assert ["Failed to load resource" in error for error in tab.errors] == [True] * count
    tab.errors.clear()


def silence():
    output = io.BytesIO()
    with wave.open(output, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000)
    return output.getvalue()


def test_a_newcomer_is_led_from_the_chat_to_a_working_model(tab, provider):
    tab.goto(f"{tab.origin}/chat")
    tab.get_by_role("link", name="Choose a model").click()
    tab.get_by_label("Provider").select_option(label="Ollama")
    expect(tab.get_by_label("Address")).to_have_value("http://127.0.0.1:11434/v1")
    fields = {
        "Address": provider.url,
        "Model name": "m",
        "API key": KEY,
        "Character's name": "Mika",
    }
    for label, value in fields.items():
        tab.get_by_label(label).fill(value)

    provider.script(refuses(401))
    tab.get_by_role("button", name="Test connection").click()
    expect(tab.get_by_role("alert")).to_contain_text("Check the key")
    tab.get_by_role("button", name="Test connection").click()
    expect(tab.get_by_text("It works. The model said: ok")).to_be_visible()
    assert_accessible(tab)
    tab.get_by_role("button", name="Save model").click()
    tab.get_by_role("button", name="Save character").click()
    expect(tab.get_by_placeholder("Saved. Type to replace it")).to_have_value("")

    tab.get_by_role("link", name="Chat").click()
    expect(tab.get_by_role("heading", name="Mika")).to_be_visible()
    send(tab, "hello")
    expect(tab.locator("[data-kind=assistant]")).to_contain_text("ok")
    assert provider.keys[-1] == f"Bearer {KEY}"
    forgive(tab, 1)


def test_a_conversation_with_a_tool_an_image_a_stop_and_a_push(tab, provider, load):
    plugin = load(PLUGIN)
    tab.request.patch(f"{tab.origin}/api/chat/settings", data={"url": provider.url, "model": "m"})
    tab.goto(f"{tab.origin}/chat")
    log = tab.get_by_role("log", name="Conversation")
    reply = "It is **clear** <b>raw</b> ![x](/health) ![y](http://127.0.0.1/y) [run](javascript:alert(1))"
    provider.script(calls(("demo__forecast", {"city": "Kyoto"})), says(reply, threading.Event()))

    attach(tab, image())
    send(tab, "Weather?")
    bar = log.get_by_role("progressbar", name="Asking the sky")
    expect(bar).to_have_attribute("aria-valuenow", "40")
    assert len(images_in(provider.last)) == 1
    plugin.call("release")

    said = log.locator("[data-kind=assistant]")
    expect(said.locator("strong")).to_have_text("clear")
    expect(said).to_contain_text("<b>raw</b>")
    expect(said.locator("img")).to_have_count(0)
    expect(said.locator("a")).to_have_text(["y"])
    tab.get_by_role("button", name="Stop").click()
    expect(said).to_contain_text("Stopped")

    sound = {"type": "audio", "data": silence(), "mime": "audio/wav"}
    plugin.call("show", parts=[{"type": "text", "text": "<i>Listen</i>"}, sound])
    expect(log.get_by_text("<i>Listen</i>")).to_be_visible()
    tab.reload()
    expect(log.locator("audio")).to_have_js_property("duration", 1)
    expect(log.get_by_role("img")).to_have_js_property("naturalWidth", 64)
    log.get_by_text("Forecast").click()
    expect(log.get_by_text('{"sky":"clear"}')).to_be_visible()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        assert_accessible(tab)

    send(tab, "x" * 20_000)
    expect(tab.get_by_text("Shorten it")).to_be_visible()
    expect(tab.get_by_role("textbox")).to_have_value("x" * 20_000)
    forgive(tab, 1)

    tab.get_by_role("button", name="Clear history").click()
    tab.get_by_role("dialog").get_by_role("button", name="Clear history").click()
    expect(log.get_by_text("Say hello to Neko")).to_be_visible()


def test_the_chat_speaks_japanese_and_chinese(tab):
    for language, button in (("日本語", "送信"), ("简体中文", "发送")):
        tab.goto(f"{tab.origin}/settings")
        tab.get_by_role("radio", name=language).click()
        tab.goto(f"{tab.origin}/chat")
        expect(tab.get_by_role("button", name=button)).to_be_visible()
