"""Panels, guides and static pages in Chromium."""

import json

from playwright.sync_api import expect

from browser import assert_accessible, press


def test_the_kit_is_accessible_in_light_and_dark(view):
    panel = view.show("kit")
    expect(panel.get_by_role("cell", name="<b>Rin</b>").first).to_be_visible()
    for key, theme in [(None, "light"), (None, "dark"), ("End", "dark"), (None, "light")]:
        view.update(theme=theme)
        expect(panel.locator("html")).to_have_attribute("data-theme", theme)
        if key:
            panel.get_by_role("tab", name="Content").press(key)
            expect(panel.get_by_label("Name")).to_be_visible()
        assert_accessible(view.frame)


def test_controls_report_values_and_a_modal_returns_the_focus(view):
    panel = view.show("kit")
    panel.get_by_role("tab", name="Controls").click()
    press(panel, "Save")
    expect(panel.get_by_role("alert")).to_have_text("Give a name")
    panel.get_by_label("Ratio").clear()
    panel.get_by_label("Ratio").press_sequentially("1.05")
    panel.get_by_label("Pick").select_option("Two")
    panel.get_by_label("Segment").get_by_label("Two").check()
    panel.get_by_role("switch", name="On").check()
    panel.get_by_label("JSON").fill('{"a":1}')
    panel.get_by_label("Name").fill("Mio")
    panel.get_by_label("Name").press("Enter")
    sent = json.loads(panel.locator("output:not(:empty)").inner_text())
    changed = {"name": "Mio", "ratio": 1.05, "pick": "2", "segment": 2, "on": True}
    assert sent == {**changed, "json": {"a": 1}, "radio": 1, "tags": [], "volume": 5}

    large = {"name": "a.png", "mimeType": "image/png", "buffer": bytes(101)}
    panel.get_by_label("Avatar").set_input_files(large)
    expect(panel.get_by_role("alert")).to_contain_text("a.png: The file is larger than")

    press(panel, "Open")
    press(panel, "Note")
    expect(panel.get_by_text("Noted")).to_be_visible()
    view.page.keyboard.press("Escape")
    expect(panel.get_by_role("dialog")).to_have_count(0)
    expect(panel.get_by_role("button", name="Open")).to_be_focused()


def test_actions_confirm_call_refresh_and_fail_in_place(view):
    panel = view.show("actions", locale="ja")
    reply = panel.locator("output")
    expect(panel.locator("header")).to_have_text("こんにちは、MioEnglish")
    press(panel, "追加")
    expect(panel.get_by_text("Count: 1")).to_be_visible()
    press(panel, "Reset")
    press(panel.get_by_role("dialog"), "確認")
    expect(panel.get_by_text("Count: 0")).to_be_visible()

    press(panel, "Time out")
    expect(reply).to_contain_text("timed out")
    press(panel, "Abort")
    expect(reply).to_contain_text("AbortError")

    panel.get_by_label("cups").fill("1.5")
    press(panel, "Order")
    expect(panel.locator(".neko-field-error")).to_have_count(2)
    panel.get_by_label("cups").fill("2")
    panel.get_by_label("extras").fill("milk, ice")
    press(panel, "Order")
    expect(reply).to_have_text('[2,["milk","ice"],"S",false]')

    press(panel, "Refuse")
    expect(panel.get_by_role("alert")).to_have_text("<b>not</b> now")
    expect(reply).to_contain_text('"code":"PLUGIN_UI_ACTION_FAILED","status":500')
    assert "500" in view.page.errors.pop()


def test_a_stopped_plugin_has_one_notice_and_its_actions_come_without_a_reload(view, served):
    served.showcase.stop()
    panel = view.show("actions", running=False)
    press(panel, "Call")
    expect(panel.locator("output")).to_contain_text("PLUGIN_NOT_RUNNING")
    expect(panel.locator(".neko-toast")).to_be_hidden()
    expect(view.page.get_by_role("status")).to_contain_text("not running")

    served.showcase.restart()
    view.update(running=True)
    expect(panel.get_by_role("button", name="Add")).to_be_visible()
    expect(panel.locator("output")).to_contain_text("PLUGIN_NOT_RUNNING")
    expect(view.page.get_by_role("status")).to_have_count(0)


def test_modules_hooks_and_elements_behave_as_panels_expect(view):
    panel = view.show("semantics")
    for name in ("Set twice", "Tally 0", "Remount"):
        press(panel, name)
    expect(panel.locator("p")).to_have_text(
        ["linked: 42 2", "setters: 2 then 20", "object: [object Object]", "children: 1"]
    )
    expect(panel.get_by_role("button", name="Tally 1")).to_be_visible()
    expect(panel.get_by_title("found by ref")).to_have_text("unknown import")
    expect(panel.locator("#markup b, #script[href]")).to_have_count(0)
    panel.get_by_label("Native").press_sequentially("half")
    view.frame.evaluate("refresh().then(() => null)")
    expect(panel.get_by_label("Native")).to_have_value("half")
    assert view.frame.evaluate("[origin, document.querySelector('circle').r.baseVal.value]") == [
        "null",
        5,
    ]


def test_errors_are_shown_where_they_happen(view):
    error = view.show("broken").get_by_role("alert")
    expect(error).to_contain_text("ui/broken.tsx")
    expect(error).to_contain_text("> 3 | return <Text>")

    panel = view.show("faults")
    expect(panel.get_by_text("caught: <i>render</i> failed")).to_be_visible()
    expect(panel.get_by_role("alert")).to_contain_text("ui/faults.tsx:2")
    press(panel, "Fail")
    expect(view.page.get_by_role("alert")).to_contain_text("click failed")
    assert view.page.errors.pop() == "click failed"


def test_a_guide_keeps_markup_as_text_and_opens_links_outside(view):
    guide = view.show("guide")
    expect(guide.get_by_role("heading", level=1)).to_have_text("The guide")
    expect(guide.get_by_text('<script>document.title = "ran"</script>')).to_be_visible()
    expect(guide.get_by_role("link")).to_have_text(["A site", "A remote picture"])
    expect(guide.locator("article :is(b, img, script)")).to_have_count(0)
    assert_accessible(view.frame)
    view.page.evaluate("() => { window.open = (url) => window.opened = String(url) }")
    guide.get_by_role("link", name="A site").click()
    view.page.wait_for_function("window.opened === 'https://example.invalid/page'")
    expect(view.show("guide", locale="ja").get_by_text("はじめに")).to_be_visible()


def test_a_static_page_runs_entries_but_cannot_manage(view, served):
    static = view.show("main", locale="ja")
    expect(static.locator("output")).to_have_text("ja")
    press(static, "Run")
    expect(static.locator("output")).to_have_text("reached through /runs")
    press(static, "Ask the manager")
    expect(static.locator("output")).to_have_text("add")
    assert view.page.errors == []

    post = "(url) => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'})"
    view.frame.evaluate(post, f"{served.address.url}/plugin/showcase/stop")
    assert served.showcase.info["status"] == "running"
    view.page.goto("about:blank")
    view.page.errors.clear()  # The refusal.


def test_the_focus_timer_records_a_session(view):
    panel = view.show("main", plugin_id="focus_timer").frame_locator("iframe")  # It is fenced.
    panel.get_by_label("Task").fill("Write tests")
    press(panel, "Start")
    expect(panel.get_by_role("timer")).to_contain_text("Focusing")
    press(panel, "Stop")
    expect(panel.get_by_role("cell", name="Write tests")).to_be_visible()
    assert_accessible(view.frame)


def test_the_panel_frame_refuses_to_run_outside_its_sandbox(page, served):
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))
    with page.expect_event("pageerror"):
        page.goto(f"{served.address.url}/assets/frame/panel.html")
    assert page.errors.pop() == "This page only works in a sandboxed frame"
