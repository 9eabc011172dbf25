import pytest
from playwright.sync_api import expect

from browser import assert_accessible, press
from support import serve, write_plugin


@pytest.fixture
def server(tmp_path):
    with serve(tmp_path / "data") as server:
        yield server


def install(server, parent, version, module=""):
    folder = write_plugin(parent / version, module=module, manifest=f'version = "{version}"')
    server.http.post("/api/packages/install", params={"path": str(folder)}).raise_for_status()


def test_the_menu_rolls_back_after_asking_and_says_where_the_newer_data_is(visit, server, tmp_path):
    install(server, tmp_path, "1.0")
    install(server, tmp_path, "2.0")
    assert server.http.get("/plugins").json()["plugins"][0]["previous_version"] == "1.0"
    page = visit("/", server)
    item, dialog = page.get_by_role("menuitem", name="Roll back to 1.0"), page.get_by_role("dialog")
    press(page, "More actions for demo")
    item.click()
    press(dialog, "Cancel")
    assert server.plugin("demo")["version"] == "2.0"

    press(page, "More actions for demo")
    item.click()
    expect(dialog).to_contain_text("settings and data go back too")
    expect(dialog).to_contain_text("Those of 2.0 are kept aside")
    press(dialog, "Roll back")
    expect(page.locator(".neko-toast")).to_contain_text(f"of 2.0 are kept in {server.data}")
    expect(page.get_by_role("article")).to_contain_text("1.0")
    assert server.plugin("demo")["previous_version"] is None


def test_an_upgrade_that_did_not_start_shows_in_the_list_and_on_the_page(visit, server, tmp_path):
    install(server, tmp_path, "1.0")
    install(server, tmp_path, "2.0", module="1 / 0")
    page = visit("/", server)
    press(page, "Start demo")
    expect(page.locator(".neko-toast")).to_contain_text("demo 2.0 did not start, and is rolled")
    card = page.get_by_role("article")
    expect(card).to_contain_text("Upgrade rolled back")
    card.get_by_role("link", name="demo").click()
    expect(page.get_by_role("main")).to_contain_text("Traceback")
    expect(page.get_by_role("main")).to_contain_text("Upgrade rolled back")
    assert_accessible(page)
    assert "status of 500" in page.errors.pop()  # The browser's own note of the failed start.
