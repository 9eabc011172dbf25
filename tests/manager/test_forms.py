import json
import re
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, press
from support import serve, wait_for, write_plugin

WORKSHOP = Path(__file__).parent / "workshop"
FEEDS = """\
ratio = 1.5
retries = 3

[[feeds]]
name = "a"
weight = 1.0
since = 2027-01-04

[[feeds]]
name = "b"
weight = 2.0
since = 2026-12-31
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("forms")
    plain = write_plugin(root, id="plain", files={"config.example.toml": FEEDS})
    with serve(root / "data", WORKSHOP, plain) as server:
        assert server.plugin("workshop")["status"] == "running"
        yield server


@pytest.fixture
def config(visit, served):
    """Workshop's config form, with nothing saved."""
    url = "/api/plugins/workshop/config"
    for name in served.http.get(url).json()["profiles"]:
        served.http.delete(f"{url}/profiles", params={"name": name})
    previous = served.http.get(url).json()["text"]
    served.http.put(f"{url}/toml", json={"text": "", "previous": previous})
    return visit("/plugins/workshop/config")


def settings(served):
    return served.call("workshop", "settings")["data"]


def save(page):
    press(page, "Save")
    expect(page.get_by_text("Unsaved changes")).to_have_count(0)


def field(page, label):
    return page.locator(".neko-field", has=page.get_by_label(label, exact=True))


def result(page):
    return page.get_by_role("region", name="Result", exact=True).locator("pre")


def new_profile(page, name):
    press(page, "New profile")
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    press(page, "Create")
    expect(page.get_by_label("Profile", exact=True)).to_have_value(name)


def test_a_new_profile_is_empty_and_can_be_made_active(config, served):
    new_profile(config, "home")
    new_profile(config, "work")
    press(config, "Make active")
    expect(config.get_by_role("option", name="work (active)")).to_be_attached()
    expect(config.get_by_text("missing")).to_have_count(0)


def test_a_cleared_setting_is_unset_or_says_that_it_cannot_be(config, served):
    config.get_by_label("Code").fill("AB")
    save(config)
    new_profile(config, "bare")
    config.get_by_label("Limit").fill("")
    press(config, "Save")
    expect(field(config, "Limit")).to_contain_text("cannot be left unset")

    config.get_by_label("Limit").fill("100")
    config.get_by_label("Until").fill("")
    config.get_by_label("Code").fill("")
    config.get_by_label("Set Proxy").uncheck()
    save(config)
    assert {"until": None, "code": None, "proxy": None}.items() <= settings(served).items()
    expect(config.get_by_label("Set Proxy")).not_to_be_checked()

    config.get_by_label("Set Proxy").check()
    config.get_by_role("group", name="Proxy").get_by_label("Host").fill("other")
    save(config)
    assert settings(served)["proxy"] == {"host": "other", "port": 80}


def test_a_setting_that_the_class_refuses_is_not_saved_and_its_field_says_why(config, served):
    config.get_by_label("Nickname").fill("Pest")
    press(config, "Save")
    expect(field(config, "Nickname").get_by_role("alert")).to_have_text("Be kind")
    expect(config.get_by_label("Nickname")).to_be_focused()
    assert_accessible(config)
    press(config, "Revert")

    config.get_by_role("radio", name="TOML").check()
    config.get_by_label("Your changes").fill("[settings]\nvolume = 99")
    press(config, "Save")
    expect(config.get_by_role("alert")).to_contain_text("settings.volume: Input should be less")
    assert "400" in config.errors.pop()
    reply = served.http.put(
        "/plugin/workshop/config", json={"config": {"settings": {"volume": 99}}}
    )
    assert reply.status_code == 400
    assert served.http.get("/api/plugins/workshop/config").json()["text"] == ""


def test_settings_that_are_already_wrong_are_repaired_one_at_a_time(config, served):
    path = Path(served.http.get("/api/plugins/workshop/config").json()["path"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[settings]\nvolume = 99\nnickname = 'Pest'\n")
    config.reload()
    config.get_by_label("Nickname").fill("Mike")
    save(config)
    expect(field(config, "Volume").get_by_role("alert")).to_have_text("At most 10")
    assert tomllib.loads(path.read_text())["settings"] == {"volume": 99, "nickname": "Mike"}


def test_a_default_that_is_a_list_or_a_model_is_shown_and_kept(config, served):
    expect(config.get_by_role("textbox", name="Topics 2")).to_have_value("tea")
    press(config, "Add")
    config.get_by_role("textbox", name="Topics 3").fill("yarn")
    config.get_by_role("group", name="Mirror").get_by_label("Port").fill("81")
    save(config)
    assert settings(served)["topics"] == ["cats", "tea", "yarn"]
    assert settings(served)["mirror"] == {"host": "near", "port": 81}


def test_a_list_that_was_changed_in_another_tab_is_not_overwritten_unasked(config, served):
    config.get_by_role("textbox", name="Topics 1").fill("dogs")
    theirs = {"settings": {"topics": ["cats", "tea", "yarn"], "volume": 7}}
    served.http.patch("/api/plugins/workshop/config", json={"values": theirs})
    config.get_by_role("radio", name="TOML").check()
    expect(config.get_by_label("Your changes")).to_have_value(re.compile("yarn"))
    config.get_by_role("radio", name="Form").check()
    press(config, "Save")
    expect(config.get_by_role("group", name="Topics")).to_contain_text("changed elsewhere")
    save(config)
    assert {"topics": ["dogs", "tea"], "volume": 7}.items() <= settings(served).items()


def test_typed_arguments_outlive_a_restart_of_the_host(visit, tmp_path):
    with serve(tmp_path, WORKSHOP) as first:
        page = visit("/plugins/workshop/entries/tick", first)
        page.get_by_label("by").fill("3")
        press(page, "Run")
        expect(result(page)).to_have_text("3")
        page.get_by_role("link", name="travel").click()
    with serve(tmp_path, WORKSHOP, "--port", first.port):
        page.get_by_role("link", name="tick").click()
        expect(page.get_by_text("Reconnecting")).to_have_count(0)
        expect(page.get_by_label("by")).to_have_value("3")
        expect(page.get_by_role("alert")).to_have_count(0)
        press(page, "Run")
        expect(result(page)).to_have_text("3")
        page.close()
    page.errors.clear()  # The requests that found no host.


def test_config_with_no_settings_class_keeps_its_types(visit, served):
    page = visit("/plugins/plain/config")
    page.get_by_label("ratio").fill("3")
    page.get_by_label("retries").fill("3.0")
    page.get_by_label("name").first.fill("renamed")
    page.get_by_label("since").last.fill("soon")
    press(page, "Save")
    expect(page.get_by_role("group", name="feeds 2")).to_contain_text("valid date")
    page.get_by_label("since").last.fill("2027-02-01")
    save(page)
    wanted = FEEDS.replace("= 3", "= 3.0").replace("1.5", "3.0").replace('"a"', '"renamed"')
    wanted = wanted.replace("2026-12-31", "2027-02-01")
    saved = served.http.get("/api/plugins/plain/config").json()["text"]
    assert repr(tomllib.loads(saved)) == repr(tomllib.loads(wanted))


def test_a_field_is_named_for_its_parameter_and_not_for_its_class(visit):
    page = visit("/plugins/workshop/entries/pay")
    expect(page.locator(".neko-field-label")).to_have_text(
        ["pay_in", "receive_in", "sender", "Host", "Port"]
    )


def test_a_double_click_is_one_run_even_if_the_first_is_over_by_the_second_click(visit, served):
    page = visit("/plugins/workshop/entries/tick")
    before = served.call("workshop", "tick", by=0)["data"]
    page.get_by_role("button", name="Run", exact=True).click()
    expect(result(page)).to_have_text(str(before + 1))
    page.get_by_role("button", name="Run", exact=True).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("by").fill("10")
    press(page, "Run")
    expect(result(page)).to_have_text(str(before + 11))


def test_the_wheel_over_a_number_box_scrolls_the_page(visit):
    page = visit("/plugins/workshop/entries/travel")
    box = page.get_by_role("spinbutton").first
    box.click()
    top = box.bounding_box()["y"]
    page.mouse.wheel(0, 120)
    wait_for(lambda: box.bounding_box()["y"] < top or box.input_value() != "1")
    expect(box).to_have_value("1")


def test_each_refused_field_keeps_its_error_until_it_is_edited(visit):
    page = visit("/plugins/workshop/entries/travel")
    page.get_by_label("Origin").fill("Moon")
    page.get_by_label("Goal").fill("Moon")
    press(page, "Run")
    expect(field(page, "Origin").get_by_role("alert")).to_be_in_viewport()
    page.get_by_label("Origin").fill("Nara")
    expect(field(page, "Origin").get_by_role("alert")).to_have_count(0)
    expect(field(page, "Goal").get_by_role("alert")).to_have_text("No train goes there")


def test_an_error_of_the_whole_form_is_seen_at_once(visit):
    page = visit("/plugins/workshop/entries/travel")
    page.get_by_label("Origin").fill("Nara")
    page.get_by_label("Origin").press("Enter")
    expect(page.get_by_text("The trip goes nowhere", exact=True)).to_be_in_viewport()
    expect(page.get_by_text("INTERNAL")).to_have_count(0)


def test_a_union_blames_the_branch_that_was_meant(visit):
    page = visit("/plugins/workshop/entries/adopt")
    page.get_by_label("Edit as JSON").check()
    page.get_by_label("Arguments").fill('{"pet": {"breed": "Shiba"}}')
    press(page, "Run")
    expect(page.locator(".neko-field-error")).to_have_text(
        "pet.size: Field required\npet.tricks: Field required"
    )
    page.get_by_label("Edit as JSON").uncheck()
    expect(page.get_by_label("Breed")).to_have_value("Shiba")
    page.get_by_label("Kind of Pet").select_option(label="Cat")
    press(page, "Run")
    expect(field(page, "Lives")).to_contain_text("required")
    page.get_by_label("Lives").fill("9")
    press(page, "Run")
    expect(result(page)).to_contain_text("Cat(lives=9)")


def test_a_canceled_plain_function_shows_as_finishing_until_it_ends(visit, served):
    page = visit("/plugins/workshop/entries/grind")
    press(page, "Run")
    expect(page.get_by_role("progressbar", name="Grinding")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("Still finishing")).to_be_visible()
    expect(page.get_by_text("Canceled")).to_have_count(0)
    served.call("workshop", "release")
    expect(page.get_by_text("Canceled")).to_be_visible()


def test_arguments_and_their_run_outlive_the_view_and_the_language(visit):
    page = visit("/plugins/workshop/entries/travel")
    page.get_by_label("Goal").fill("Osaka")
    press(page, "Run")
    assert json.loads(result(page).inner_text())["stops"] == ["Uji", "Kizu"]
    page.get_by_label("Goal").fill("Kobe")
    page.get_by_role("navigation", name="Menu").get_by_role("link", name="Settings").click()
    page.get_by_role("radio", name="日本語").click()
    page.go_back()
    expect(page.get_by_label("Goal")).to_have_value("Kobe")
    page.get_by_role("link", name="tick").click()
    page.get_by_role("link", name="travel").click()
    expect(page.get_by_label("Goal")).to_have_value("Kobe")
    expect(page.locator(".outcome")).to_contain_text("Osaka")


def open_panel(visit):
    page = visit("/plugins/workshop")
    return page.frame_locator("iframe")


def test_a_panels_form_leaves_blank_fields_out_and_keeps_long_integers(visit):
    panel = open_panel(visit)
    panel.get_by_label("room").fill("12345678901234567891")
    panel.get_by_label("nights").fill("")
    press(panel, "Book")
    expect(panel.locator("output")).to_have_text("[12345678901234567891, 2, None, '']")


def test_a_panels_form_keeps_floats_and_long_defaults(visit):
    panel = open_panel(visit)
    panel.get_by_label("grams").fill("3.0")
    press(panel, "Weigh")
    expect(panel.locator("output")).to_have_text(f"[3.0, {2**53 + 1}, 1.0]")


def test_a_panels_button_takes_a_double_click_as_one_unless_it_is_repeatable(visit):
    panel = open_panel(visit)
    panel.get_by_role("button", name="Leap").dblclick()
    panel.get_by_role("button", name="Step").dblclick()
    expect(panel.get_by_text("Steps:")).to_have_text("Steps: 12")


def test_a_panels_action_may_take_as_long_as_it_declares(visit, page, served):
    page.clock.install()
    panel = open_panel(visit)
    press(panel, "Bake")
    wait_for(lambda: served.call("workshop", "tick", by=0)["data"] == -1)
    page.clock.fast_forward(35_000)
    served.call("workshop", "release")
    expect(panel.locator("output")).to_have_text("baked")
