import pytest
from playwright.sync_api import expect

from browser import assert_accessible, press
from manager.dropping import drop_plugin
from support import serve, write_plugin


def test_the_list_searches_and_a_failed_plugin_shows_its_traceback(visit):
    page = visit("/")
    page.get_by_label("Search plugins").fill("EXPERIMENT")
    expect(page.get_by_role("article")).to_have_count(1)
    page.reload()
    expect(page.get_by_role("article")).to_contain_text("<b>Markup</b> stays text")
    page.get_by_label("Search plugins").fill("")
    page.get_by_role("radio", name="Problems").check()
    page.get_by_role("link", name="broken").click()
    expect(page.get_by_role("alert")).to_contain_text("1 / 0")


def test_a_long_list_is_drawn_to_its_end(visit, page, tmp_path):
    for number in range(120):
        write_plugin(tmp_path / "many", id=f"p{number}")
    with serve(tmp_path / "data", tmp_path / "many") as server:
        expect(visit("/", server).get_by_role("article")).to_have_count(120)
        page.goto("about:blank")


def test_a_plugin_is_started_disabled_and_enabled_with_a_warning(visit, served):
    page = visit("/")
    card = page.get_by_role("article", name="spare")
    press(card, "Start spare")
    expect(card).to_contain_text("Running")
    expect(card.get_by_label("Auto-start")).to_be_checked()
    card.get_by_label("Auto-start").click()
    card.get_by_label("Enabled").click()
    expect(card).to_contain_text("Disabled")
    card.get_by_label("Enabled").click()
    expect(page.get_by_role("dialog")).to_contain_text("It may")
    press(page, "Enable")
    expect(card).to_contain_text("Stopped")
    saved = served.plugin("spare")
    assert (saved["runtime_enabled"], saved["runtime_auto_start"]) == (True, False)


def test_a_stopped_plugins_panel_says_so_and_works_once_started(visit, served):
    served.http.post("/plugin/focus_timer/stop")
    page = visit("/plugins/focus_timer")
    expect(page.get_by_text("This plugin is not running")).to_have_count(1)
    press(page, "Start")
    expect(page.get_by_text("This plugin is not running")).to_have_count(0)
    panel = page.frame_locator("iframe").frame_locator("iframe")  # It is fenced.
    press(panel, "Start")
    expect(panel.get_by_text("Focusing")).to_be_visible()


def test_a_static_page_works_inside_the_manager(visit):
    panel = visit("/plugins/showcase?tab=panel&surface=main").frame_locator("iframe")
    expect(panel.locator("output")).to_have_text("en")
    press(panel, "Run")
    expect(panel.locator("output")).to_have_text("reached through /runs")


def test_a_dropped_package_is_installed_started_and_uninstalled(visit, served, tmp_path):
    page = visit("/")
    expect(page).to_have_title("Plugins · nekohost")
    dialog = drop_plugin(page, write_plugin(tmp_path, id="dropped"))
    press(dialog, "Install")
    expect(dialog.get_by_label("Use the network")).to_be_checked()
    assert_accessible(page)
    press(dialog, "Start")
    expect(page.get_by_text("Running", exact=True)).to_be_visible()

    press(page, "More actions for dropped")
    page.get_by_role("menuitem", name="Uninstall").click()
    press(dialog, "Uninstall")
    expect(page.locator(".neko-toast")).to_contain_text("dropped is uninstalled")
    expect(page.get_by_role("article", name="dropped")).to_have_count(0)


def test_the_memory_limit_is_saved(visit, served):
    page = visit("/plugins/spare/details")
    page.get_by_label("Memory limit").fill("512")
    press(page, "Save")
    expect(page.locator(".neko-toast")).to_have_text("Saved")
    assert served.plugin("spare")["memory_limit_mb"] == 512


def test_logs_arrive_live_and_a_filter_finds_a_line_under_a_flood(visit, served):
    page = visit("/plugins/lab/logs")
    log = page.get_by_role("log")
    served.call("lab", "log", message="<b>needle</b>", level="error")
    expect(log).to_contain_text("<b>needle</b>")
    served.call("lab", "log", message="hay", times=3000)
    served.call("lab", "log", message="the last straw")
    expect(log.get_by_text("the last straw")).to_be_in_viewport()
    assert page.locator(".log-line").count() <= 100
    page.get_by_label("Level").select_option("ERROR")
    expect(log).to_contain_text("<b>needle</b>")
    expect(log).not_to_contain_text("hay")


def test_fewer_log_lines_are_shown_at_once_when_they_are_long(visit, served):
    page = visit("/plugins/lab/logs?q=lengthy")
    served.call("lab", "log", message="lengthy " * 500, times=20)
    expect(page.locator(".log-line")).to_have_count(5)
    press(page, "Show earlier lines")
    expect(page.locator(".log-line")).to_have_count(20)


def test_a_double_click_in_the_palette_does_not_reach_the_view_below(visit, served):
    page = visit("/")
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("Plugins")
    page.evaluate(
        "clicks = 0; document.querySelector('main').addEventListener('click', () => clicks++)"
    )
    page.get_by_role("option").first.dblclick(delay=100)
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (page.evaluate("clicks"), page.url) == (0, f"{served.url}/")


def test_an_odd_address_still_shows_a_view(visit):
    expect(visit("/plugins/a+%FF").get_by_role("main")).to_contain_text("no plugin “a+\ufffd”")
    expect(visit("/history?status=constructor").get_by_role("radio", name="All")).to_be_checked()


def test_a_narrow_window_shows_the_current_tab_and_the_way_to_each_plugins_rights(visit, page):
    page.set_viewport_size({"width": 360, "height": 700})
    expect(visit("/plugins/lab/details").get_by_role("link", name="Details")).to_be_in_viewport()
    link = visit("/access").get_by_label("Change what broken may do")
    expect(link).to_be_in_viewport(ratio=1)


def test_the_bus_shows_new_records(visit, served):
    page = visit("/bus?store=events&q=marker")
    served.call("lab", "echo", word="marker")
    page.locator("summary", has_text="echo").click()
    expect(page.locator("pre")).to_contain_text('"word": "marker"')


def test_language_and_theme_are_remembered_and_plugins_text_follows(visit):
    page = visit("/settings")
    page.get_by_role("radio", name="Dark").check()
    page.get_by_role("radio", name="日本語").click()
    page.get_by_role("link", name="プラグイン").click()
    page.get_by_role("link", name="ラボ").click()
    page.reload()
    expect(page.get_by_role("heading", name="こだま")).to_be_visible()
    expect(page.get_by_role("button", name="実行", exact=True)).to_be_visible()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_each_view_has_an_address_fits_the_window_and_is_accessible(
    visit, page, served, scheme, width
):
    served.call("lab", "log", message="Careful", level="warning")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 700})
    views = {
        "/": "Failed to load",
        "/history?status=succeeded": "Caller",
        "/logs?q=Careful": "WARNING",
        "/bus?store=lifecycle": "server_startup_ready",
        "/performance": "Peak",
        "/plugins/lab/details": "Process id",
        "/access": "What each plugin may do",
        "/docs?q=/api/call": "/api/call/{plugin_id}",
        "/settings": "Persona",
    }
    for path, text in views.items():
        expect(visit(path).get_by_role("main")).to_contain_text(text)
        assert page.get_by_role("main").evaluate("it => it.scrollWidth <= it.clientWidth"), path
        assert_accessible(page)


def test_a_stranger_is_told_how_to_sign_in_and_the_page_outlives_a_restart(page, tmp_path):
    with serve(tmp_path / "data") as server:
        page.goto(f"{server.url}/?q=demo")
        page.get_by_label("Or paste").fill("wrong")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("not this host's token")
        page.get_by_label("Or paste").fill(f"{server.url}/?token={server.token}")
        press(page, "Sign in")
        expect(page.get_by_text("No plugins yet")).to_be_visible()
        expect(page.get_by_label("Search plugins")).to_have_value("demo")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    with serve(tmp_path / "data", write_plugin(tmp_path), "--port", server.port):
        expect(page.get_by_role("article", name="demo")).to_contain_text("Running")
        expect(page.get_by_text("Reconnecting")).to_have_count(0)
        page.goto("about:blank")
    assert all("Failed to load resource" in error for error in page.errors)
    page.errors.clear()
