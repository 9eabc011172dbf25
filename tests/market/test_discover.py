"""The Discover view and the update marks, in Chromium."""

import threading

from playwright.sync_api import expect

from browser import assert_accessible, press, sign_in
from market.installs import installed, leftovers, origins
from market.mock_market import Reply, package
from support import wait_for


def test_a_plugin_is_found_read_about_and_installed(page, server, market):
    readme = (
        f"## Usage\n\n![badge]({market.url}/badge.png) <img src='{market.url}/pixel.png'>\n\n"
        "<script>window.ran = 1</script> [run](javascript:window.ran=1)"
    )
    market.list("demo", name="<b>Demo</b>", readme=readme, repo_url="javascript:window.ran=1")
    market.publish("demo", "1.0.0")
    for number in range(30):
        market.list(f"filler{number}", download_count=1)
    sign_in(page, server)
    expect(page.get_by_text("No plugins yet")).to_be_visible()
    assert market.requests == []

    page.get_by_role("link", name="Discover").click()
    expect(page.get_by_role("article")).to_have_count(30)
    press(page, "Next")
    expect(page.get_by_role("article")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("searchbox", name="Search the Market").fill("filler29")
    expect(page.get_by_role("article")).to_contain_text("No release yet")
    page.get_by_role("searchbox", name="Search the Market").fill("demo")
    page.get_by_role("link", name="<b>Demo</b>").click()
    expect(page.get_by_role("heading", name="Usage")).to_be_visible()
    expect(page.locator("main :is(img, script, b, a[href^=javascript])")).to_have_count(0)
    assert_accessible(page)

    press(page, "Install <b>Demo</b>")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".planned-rights li")).to_have_count(2)
    assert origins(server) == {}
    press(dialog, "Install")
    press(dialog, "Start")
    page.get_by_role("link", name="Details").click()
    expect(page.get_by_role("main")).to_contain_text("market:demo")
    assert not [path for path in market.requests if path.endswith(".png")]


def test_the_list_marks_an_update_once_asked_and_one_button_applies_it(page, server, market):
    market.publish("demo", "1.0.0", package(manifest="[permissions.require]\n"))
    installed(server, "market:demo")
    market.publish("demo", "2.0.0")
    market.requests.clear()
    sign_in(page, server)
    expect(page.get_by_role("button", name="Check for updates")).to_be_visible()
    assert market.requests == []
    press(page, "Check for updates")
    press(page.get_by_role("article"), "Update to 2.0.0")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".planned-rights .neko-badge")).to_have_count(2)
    press(dialog, "Upgrade")
    expect(dialog).to_contain_text("demo 2.0.0 is installed")
    expect(page.locator(".update-mark")).to_have_count(0)


def test_a_download_shows_progress_and_ends_with_its_dialog(page, server, market):
    url = market.file("/big.neko-plugin", bytes(1000), gate=(gate := threading.Event()))
    sign_in(page, server)
    press(page, "From an address")
    page.get_by_role("textbox", name="Address").fill(url)
    page.keyboard.press("Enter")
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "50")
    press(page.get_by_role("dialog"), "Cancel")
    wait_for(lambda: not leftovers(server.data), 20)
    gate.set()


def test_the_view_says_when_the_market_is_out_of_reach(page, server, market):
    market.replies["/api/v1/plugins"] = Reply(status=None)
    sign_in(page, server)
    page.get_by_role("link", name="Discover").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached. Check the network")
    assert "status of 502" in page.errors.pop()
    market.replies.clear()
    market.list("demo")
    press(page, "Try again")
    expect(page.get_by_role("article")).to_have_count(1)
