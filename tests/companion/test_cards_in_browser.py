"""Cards and views in the manager."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, chromium, page, press  # noqa: F401
from companion.card_plugin import ACTIONS, PLUGIN
from companion.pages import open_chat
from support import serving_over_http, wait_for

BUTTONS = "".join(f'<button data-neko-action="{key}">{key}</button>' for key in ACTIONS)


@pytest.fixture
def address(neko):
    with serving_over_http(neko) as address:
        yield address


@pytest.fixture
def plugin(address, load):
    return load(PLUGIN)


@pytest.fixture
def tab(address, page):  # noqa: F811
    tab = open_chat(page.context, address)
    yield tab
    tab.close()


@pytest.fixture
def site():
    """A web server that notes which paths it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.add(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = set(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def card_in(tab):
    return tab.locator(".chat-card iframe").last.content_frame


def test_a_button_acts_once_for_a_double_click_and_shows_how_it_went(tab, plugin):
    image = f'<img alt="Cover" src="{plugin.call("upload")}">'
    plugin.call("card", html=image + BUTTONS, css="img { opacity: 0.5 }", actions=ACTIONS)
    card = card_in(tab)
    expect(card.get_by_alt_text("Cover")).to_have_js_property("naturalWidth", 64)
    expect(card.get_by_alt_text("Cover")).to_have_css("opacity", "0.5")
    card.get_by_role("button", name="play").dblclick(delay=100)
    expect(tab.get_by_text("Started Nya")).to_be_visible()
    card.get_by_role("button", name="refuse").press("Enter")
    expect(tab.get_by_text("No <b>disc</b>")).to_be_visible()
    assert plugin.logs.count("Played Nya") == 1
    assert_accessible(tab)

    press(card, "wait")
    expect(card.get_by_role("button", name="wait")).to_be_disabled()
    wait_for(lambda: "Waiting" in plugin.logs)
    plugin.call("release")
    expect(card.get_by_role("button", name="wait")).to_be_enabled()
    plugin.stop()
    expect(tab.get_by_text("demo is not running")).to_be_visible()
    expect(card.get_by_role("button", name="play")).to_be_disabled()


@pytest.mark.parametrize("entry", ["wipe", "erase"], ids=["by action id", "by entry id"])
def test_a_button_asks_the_question_of_its_action_first(tab, plugin, entry):
    html = '<button data-neko-action="a&b">Go</button>'
    plugin.call("card", html=html, actions={"a&b": {"entry": entry}})
    question = tab.get_by_role("dialog", name="Erase")
    for answer in ("Cancel", "Confirm"):
        press(card_in(tab), "Go")
        expect(question).to_contain_text("Erase it all?")
        press(question, answer)
    expect(tab.get_by_text("Nothing is left")).to_be_visible()
    assert plugin.logs.count("Erased") == 1


def test_a_click_is_not_lost_to_an_update_in_the_middle_of_it(tab, plugin):
    id = plugin.call("card", html=BUTTONS, actions=ACTIONS)
    card_in(tab).get_by_role("button", name="play").hover()
    tab.mouse.down()
    with tab.expect_response(f"**/cards/demo/{id}"):
        plugin.call("update", id=id, fields={"html": f"{BUTTONS} 50%"})
    tab.mouse.up()
    expect(tab.get_by_text("Started Nya")).to_be_visible()
    expect(card_in(tab).get_by_text("50%")).to_be_visible()


def test_every_tab_follows_a_view_until_one_closes_it(tab, plugin, address):
    id = plugin.call("view", title="Download")
    second = open_chat(tab.context, address)
    plugin.call("count_to", id=id, last=300)
    for each in (tab, second):
        expect(card_in(each).get_by_text("300")).to_be_visible()
    assert_accessible(second)
    press(second, "Close Download")
    expect(tab.get_by_role("region", name="Download")).to_be_hidden()
    assert plugin.view is None
    second.close()


def test_markup_runs_no_script_and_uses_the_network_only_with_the_right(tab, plugin, site):
    plugin.deny("network")
    html = f"""
        <style>@import "{site.url}/import"; p {{ background: url({site.url}/background) }}</style>
        <p>Shown</p><img src="{site.url}/image" onerror="document.body.append('Ran')">
        <script>document.body.append("Ran")</script><iframe src="{site.url}/frame"></iframe>
        <meta http-equiv="refresh" content="0; url={site.url}/refresh">
        <link rel="prefetch" href="{site.url}/prefetch">
        <form action="{site.url}/form"><button>Send</button></form>
        <a href="{site.url}/link">Site</a> <a href="javascript:document.body.append('Ran')">Code</a>
    """
    plugin.call("card", html=html)
    card = card_in(tab)
    for text in ("Send", "Site", "Code"):
        card.get_by_text(text, exact=True).click()
    expect(card.locator("img")).to_have_js_property("complete", True)
    assert card.locator("body").evaluate("() => origin") == "null"
    assert site.asked == set()

    plugin.allow("network")
    with tab.context.expect_page():
        # By key, because a click can miss while the new frame takes its size.
        card.get_by_role("link", name="Site").press("Enter")
    card.get_by_text("Code", exact=True).click()
    allowed = {"/image", "/background", "/link"}
    wait_for(lambda: allowed <= site.asked)
    assert site.asked - {"/favicon.ico"} == allowed
    expect(card.locator("body")).not_to_contain_text("Ran")
