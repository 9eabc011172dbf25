"""Rights in the manager: at install, when one is refused, and in the Access view."""

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, press
from manager.dropping import drop_plugin
from support import serve, wait_for, write_plugin

LISTENER = """
@plugin_entry()
async def listen(self): return len(await self.bus.conversations.get())
"""

NETWORK = """
[permissions.require]
"system.network:connect" = { reason = "To fetch <b>news</b>", hosts = ["news.example"] }
"""
PROGRAMS = '"system.process:spawn" = { reason = "To play it" }\n'
ASK = """
[permissions.ask]
"plugin_sdk.main_agent.conversations:read" = { reason = "To notice places" }
"""


@pytest.fixture
def server(tmp_path):
    listener = write_plugin(tmp_path, LISTENER, id="listener", manifest=ASK)
    with serve(tmp_path / "data", listener) as server:
        yield server


def test_installing_shows_the_rights_and_an_upgrade_marks_the_new_ones(visit, server, tmp_path):
    page = visit("/", server)
    dialog = drop_plugin(page, write_plugin(tmp_path / "1", id="news", manifest=NETWORK + ASK))
    for words in ("Use the network", "To fetch <b>news</b>", "news.example", "To notice places"):
        expect(dialog).to_contain_text(words)
    assert_accessible(page)
    press(dialog, "Install")
    expect(dialog.get_by_label("Read your conversation")).not_to_be_checked()
    dialog.get_by_label("Use the network").click()
    wait_for(lambda: page.title() and server.plugin("news")["rights"] == [])
    dialog.get_by_label("Close").click()

    drop_plugin(page, write_plugin(tmp_path / "2", id="news", manifest=NETWORK + PROGRAMS))
    expect(dialog.get_by_role("listitem")).to_contain_text(["Start other programs New"])
    press(dialog, "Reinstall")
    expect(dialog.get_by_role("status").first).to_contain_text("is installed")
    assert server.plugin("news")["rights"] == ["programs"]


def test_a_refused_right_is_announced_and_allowed_with_one_click(visit, server):
    page = visit("/plugins/listener/entries/listen", server)
    press(page, "Run")
    request = page.locator(".outcome").get_by_role("region", name="listener asks for a right")
    expect(request).to_contain_text("The author says: To notice places")
    expect(page.locator(".neko-toast")).to_contain_text("Asks for a right: Read your conversation")
    assert_accessible(page)
    press(request, "Allow")
    expect(request).to_have_count(0)
    press(page, "Run")
    expect(page.get_by_text("Succeeded")).to_be_visible()


def test_a_right_that_the_user_has_denied_is_not_asked_for_again(visit, server):
    assert not server.call("listener", "listen")["success"]
    page = visit("/access", server)
    request = page.get_by_role("region", name="listener asks for a right")
    press(request, "Don't allow")
    expect(request).to_have_count(0)

    assert not server.call("listener", "listen")["success"]
    assert len(server.http.get("/api/inbox").json()["items"]) == 1
    page.get_by_label("Change what listener may do").click()
    expect(request).to_contain_text("You have denied this")


def test_rights_and_tools_are_changed_in_a_plugins_access_tab(visit, server, tmp_path):
    page = visit("/plugins/listener/access", server)

    def allow_reading(target):
        page.get_by_label("Its full path").fill(target)
        press(page.get_by_role("group", name="Allow more"), "Allow")

    allow_reading("music")
    expect(page.locator(".neko-toast")).to_contain_text("Give the full path")
    assert "400" in page.errors.pop()
    allow_reading(str(tmp_path / "音楽"))
    expect(page.get_by_label(f"Read {tmp_path / '音楽'}")).to_be_checked()

    page.get_by_label("Do everything").click()
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.get_by_label("Do everything")).not_to_be_checked()

    page.get_by_label("Read your conversation").click()
    wait_for(lambda: page.title() and server.call("listener", "listen")["success"])
    expect(page.get_by_text("Read at")).to_be_visible()
    page.get_by_label("What you and the companion say").click()
    wait_for(lambda: page.title() and not server.call("listener", "listen")["success"])
    assert server.plugin("listener")["rights"] == ["conversation", f"read={tmp_path / '音楽'}"]

    page.get_by_label("All its tools").select_option("deny")
    tools = "/api/plugins/listener/tools"
    wait_for(lambda: page.title() and server.http.get(tools).json()["tools"][0]["setting"])
    assert_accessible(page)
