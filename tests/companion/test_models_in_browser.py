"""Saved models in the manager's Settings, and reasoning in its chat."""

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, chromium, page, press  # noqa: F401
from companion.pages import go_to, open_chat, open_view, send
from companion.provider import says
from models.mock_anthropic import Anthropic
from models.mock_server import KEY, Refusal
from support import serve


@pytest.fixture
def browser(page):  # noqa: F811
    return page.context


def test_models_are_added_tested_chosen_and_removed(browser, provider, tmp_path):
    with serve(tmp_path) as server, Anthropic() as claude:
        server.http.post("/api/models", json={"url": provider.url, "model": "local"})
        tab = open_view(browser, server, "/settings")
        rows = tab.locator(".saved-models > li")
        press(tab, "Add a model")
        fields = {"Address": claude.url, "Model name": claude.model, "API key": KEY, "Label": "Big"}
        for label, value in fields.items():
            tab.get_by_label(label).fill(value)
        tab.get_by_label("Protocol").select_option(label="Anthropic Messages")
        press(tab, "Test connection")
        expect(tab.get_by_text("It works. The model said: ok")).to_be_visible()
        tab.get_by_role("button", name="Save model").dblclick()
        expect(tab.get_by_placeholder("Saved. Type to replace it")).to_have_value("")
        expect(rows.locator("b")).to_have_text(["local", "Big"])

        press(tab, "Make default")
        expect(rows.last.get_by_text("Default", exact=True)).to_be_visible()
        tab.get_by_label("Speaks through").select_option(label="local")
        press(tab, "Save character")
        expect(tab.get_by_role("button", name="Save character")).to_be_disabled()
        assert server.http.get("/api/chat/settings").json()["model"] == "local"
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            assert_accessible(tab)

        rows.first.get_by_role("button", name="Remove").click()
        tab.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(rows).to_have_count(1)
        go_to(tab, "Chat")
        expect(tab.locator(".chat-header")).to_contain_text("Big")
        claude.script(Refusal(402, "Your credit balance is too low"))
        browser.add_init_script("localStorage.setItem('nekohost.locale', 'zh-CN')")
        server.http.post("/api/chat", json={"text": "hello"})
        tab.reload()
        expect(
            tab.get_by_text("余额和额度。（402: Your credit balance is too low）")
        ).to_be_visible()


def test_reasoning_is_folded_and_apart_from_speech(browser, server, provider):
    tab = open_chat(browser, server)
    provider.script(says({"reasoning_content": "Be "}, {"reasoning_content": "nice."}, "Hello"))
    send(tab, "hi")
    expect(tab.locator("[data-kind=assistant] .chat-bubble")).to_have_text("Hello")
    expect(tab.get_by_text("Be nice.")).to_be_hidden()
    tab.get_by_text("Reasoning").click()
    expect(tab.get_by_text("Be nice.")).to_be_visible()
    assert_accessible(tab)
