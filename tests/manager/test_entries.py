import json

from playwright.sync_api import expect

from browser import assert_accessible, press


def pane(page, name):
    return page.get_by_role("region", name=name, exact=True).locator("pre")


def test_a_run_shows_its_result_beside_what_the_model_gets_and_can_be_repeated(visit):
    page = visit("/plugins/lab/entries/echo")
    page.get_by_label("word").fill("<b>hi</b>")
    page.get_by_label("number").fill("12345678901234567891")
    press(page, "Run")
    expect(pane(page, "Result")).to_contain_text('"private": 12345678901234567891')
    assert json.loads(pane(page, "What the AI sees").inner_text()) == {"said": "<b>hi</b>"}
    assert_accessible(page)

    page.get_by_role("navigation", name="Menu").get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="echo").first.click()
    first = page.url
    press(page, "Run again")
    expect(page).not_to_have_url(first)
    expect(pane(page, "Result")).to_contain_text("12345678901234567891")
    page.get_by_role("link", name="Edit the arguments").click()
    expect(page.get_by_label("number")).to_have_value("12345678901234567891")


def test_a_long_result_is_shown_whole_and_one_that_is_cut_is_not_offered_for_copying(visit):
    page = visit("/plugins/lab/entries/count")
    result = page.get_by_role("region", name="Result", exact=True)
    page.get_by_role("spinbutton").fill("20000")
    press(page, "Run")
    expect(result.get_by_role("button", name="Copy")).to_be_visible()
    assert json.loads(pane(page, "Result").text_content()) == list(range(20_000))

    page.get_by_role("spinbutton").fill("200000")
    press(page, "Run")
    expect(result).to_contain_text("This is the beginning of 1.2 MB")
    expect(result.get_by_role("button", name="Copy")).to_have_count(0)


def test_an_entry_that_the_model_is_not_offered_says_why(visit):
    for path, reason in [("lab/entries/settings", "hides it"), ("quiet/entries/hum", "is passive")]:
        page = visit(f"/plugins/{path}")
        press(page, "Run")
        expect(page.get_by_role("region", name="What the AI sees")).to_contain_text(reason)


def test_each_kind_of_field_has_its_control_and_its_error_beside_it(visit):
    page = visit("/plugins/lab/entries/order")
    item = page.get_by_label("Item", exact=True)
    page.get_by_label("Count").fill("11")
    page.get_by_label("Extras").fill("{")
    press(page, "Run")
    expect(item).to_be_focused()
    expect(page.get_by_role("alert")).to_contain_text(
        ["required", "At most 10", "required", "not valid JSON"]
    )
    assert_accessible(page)

    item.fill("unicorn")
    page.get_by_label("Size").select_option("large")
    page.get_by_role("slider").fill("4")
    page.get_by_role("switch", name="Gift").check()
    page.get_by_label("Letter").fill("Dear\nyou")
    press(page, "Add")
    page.get_by_role("textbox", name="Tags 1").fill("red")
    page.get_by_label("City").fill("京都")
    page.get_by_label("Extras").fill('{"bow": 2}')
    press(page, "Run")
    expect(page.locator(".neko-field", has=item)).to_contain_text("Unicorns are sold out")

    item.fill("yarn")
    item.press("Control+Enter")
    assert json.loads(pane(page, "Result").inner_text()) == {
        "item": "yarn",
        "size": "large",
        "count": 4,
        "gift": True,
        "letter": "Dear\nyou",
        "tags": ["red"],
        "address": {"city": "京都", "floor": 1},
        "coupon": None,
        "extras": {"bow": 2},
    }


def test_an_optional_flag_tells_false_from_not_set(visit):
    page = visit("/plugins/lab/entries/wire")
    for choice, received in [("No", "false"), ("Not set", "left alone")]:
        page.get_by_label("lamp").select_option(label=choice)
        press(page, "Run")
        expect(pane(page, "Result")).to_contain_text(received)


def test_arguments_can_be_edited_as_json_and_back(visit):
    page = visit("/plugins/lab/entries/echo")
    page.get_by_label("word").fill("form")
    page.get_by_label("Edit as JSON").check()
    assert json.loads(page.get_by_label("Arguments").input_value())["word"] == "form"
    page.get_by_label("Arguments").fill('{"word": "json"}')
    page.get_by_label("Edit as JSON").uncheck()
    expect(page.get_by_label("word")).to_have_value("json")


def test_a_run_shows_progress_and_exports_and_can_be_canceled(visit):
    page = visit("/plugins/lab/entries/slow")
    press(page, "Run")
    expect(page.get_by_role("progressbar", name="Stirring")).to_have_attribute(
        "aria-valuenow", "40"
    )
    expect(pane(page, "Exports")).to_have_text("first taste")
    press(page, "Cancel")
    expect(page.get_by_text("Canceled")).to_be_visible()


def test_a_failure_shows_its_message_as_text_with_the_traceback(visit):
    page = visit("/plugins/lab/entries/fail")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(page.get_by_role("alert")).to_contain_text("in fail")
    expect(page.locator("img")).to_have_count(0)


def test_dynamic_entries_and_list_actions_come_and_go_live(visit, served):
    page = visit("/plugins/lab/entries")
    served.call("lab", "offer", offered=True)
    expect(page.get_by_role("link", name="Extra")).to_be_visible()
    served.call("lab", "offer", offered=False)
    expect(page.get_by_role("link", name="Extra")).to_have_count(0)
    press(page, "More actions for Lab")
    page.get_by_role("menuitem", name="See it").click()
    expect(page.get_by_role("log")).to_be_visible()


def test_the_palette_runs_a_quick_action_whose_notice_appears(visit):
    page = visit("/")
    page.keyboard.press("Control+k")
    expect(page.get_by_role("option").first).to_contain_text("Ring the bell")
    assert_accessible(page)
    page.keyboard.type("bell")
    page.keyboard.press("Enter")
    expect(pane(page, "Result")).to_have_text('"rung"')
    expect(page.locator(".neko-toast")).to_have_text("Lab: <i>Ding</i> for User")
    page.get_by_role("button", name="Notices, 1 new").click()
    expect(page.get_by_role("dialog")).to_contain_text("<i>Ding</i> for User")


def test_settings_changed_on_either_side_reach_the_other(visit, served):
    page = visit("/plugins/lab/config")
    page.get_by_label("Mood").select_option("lively")
    page.get_by_label("Greeting").fill("two\nlines")
    press(page, "Save")
    expect(page.locator(".neko-toast")).to_contain_text("Saved")
    seen = served.call("lab", "settings", volume=9)["data"]
    assert seen == {"mood": "lively", "greeting": "two\nlines", "volume": 9}
    expect(page.get_by_role("slider")).to_have_value("9")
    assert_accessible(page)


def test_unsaved_config_is_kept_and_pointed_to_and_holds_the_page_open(visit):
    page = visit("/plugins/lab/config")
    saved = page.get_by_label("greeting").input_value()
    page.get_by_label("greeting").fill("Not yet")
    page.get_by_role("link", name="Details").click()
    page.get_by_role("link", name="Base (Form)").click()
    expect(page.get_by_label("greeting")).to_have_value("Not yet")

    press(page, "New profile")
    page.get_by_role("dialog").get_by_label("Name").fill("other")
    press(page, "Create")
    expect(page.get_by_label("greeting")).to_have_value(saved)
    page.get_by_label("greeting").fill("Goes with its profile")
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_label("greeting")).to_have_value("Not yet")
    expect(page.get_by_text("Config not saved yet")).to_have_count(0)

    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()


def test_config_is_edited_as_toml_and_in_profiles(visit, served):
    def effective():
        return served.http.get("/plugin/spare/config").json()["config"]["mail"]

    page = visit("/plugins/spare/config?editor=toml")
    page.get_by_label("Your changes").fill("[mail")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("not valid TOML")
    assert len(page.errors) == 1
    page.errors.clear()
    page.get_by_label("Your changes").fill("# mine\n[mail]\nhost = 'b'\n")
    press(page, "Save")
    expect(page.get_by_text("Unsaved changes")).to_have_count(0)

    press(page, "New profile")
    page.get_by_label("Name").fill("work")
    press(page, "Create")
    expect(page.get_by_label("Profile", exact=True)).to_have_value("work")
    page.get_by_role("radio", name="Form").check()
    page.get_by_label("port").fill("587")
    press(page, "Save")
    expect(page.get_by_text("Unsaved changes")).to_have_count(0)
    assert effective() == {"host": "b", "port": 587}

    page.get_by_label("Profile", exact=True).select_option(label="Base")
    press(page, "Make active")
    expect(page.get_by_role("button", name="Make active")).to_have_count(0)
    assert effective() == {"host": "b", "port": 25}
    page.get_by_label("Profile", exact=True).select_option("work")
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_label("Profile", exact=True)).to_have_count(0)
