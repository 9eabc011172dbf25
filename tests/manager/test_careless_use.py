"""The manager beside another tab, left half way, and in a browser that lacks something."""

import pytest
from playwright.sync_api import expect

from browser import press
from manager.dropping import drop_plugin
from pages.neighbours import WITH_PANEL, plugin_frame, write_site
from support import serve, write_plugin

PANEL = """
export default function Panel({ state }) {
  const { write } = useClipboard();
  return (
    <Page>
      <Select options={null} /><RadioGroup options={null} /><Tabs items={null} />
      <List items={1} />
      <Button onClick={async () => showToast(`Copied: ${await write("a")}`)}>Copy</Button>
    </Page>
  );
}
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("careless")
    files = {"ui/panel.tsx": PANEL, "config.example.toml": "[mail]\nhost = 'a'\n"}
    with serve(root / "data", write_site(root, "site", WITH_PANEL, files)) as server:
        assert server.plugin("site")["status"] == "running"
        server.http.patch("/api/plugins/site/rights", json={"allow": ["model"]})
        yield server


def test_an_install_outlasts_a_change_of_language_in_another_tab(visit, tmp_path):
    page = visit("/")
    press(dialog := drop_plugin(page, write_plugin(tmp_path, id="news")), "Install")
    expect(dialog).to_contain_text("is installed")
    page.evaluate("localStorage['nekohost.locale'] = 'ja'; dispatchEvent(new Event('storage'))")
    expect(dialog).to_contain_text("をインストールしました")


def test_a_form_does_not_bring_back_a_profile_that_was_deleted(visit, served):
    url = "/api/plugins/site/config"
    served.http.post(f"{url}/profiles", json={"name": "trip"})
    page = visit("/plugins/site/config?profile=trip")
    page.get_by_label("host").fill("b")
    served.http.delete(f"{url}/profiles", params={"name": "trip"})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("no profile 'trip'")
    assert served.http.get(url).json()["profiles"] == []
    page.errors.clear()  # The refusal.


def test_a_budget_is_checked_and_kept_until_it_is_saved(visit):
    page = visit("/plugins/site/access")
    page.get_by_label("Tokens a day").fill("1.5")
    page.get_by_role("link", name="Details").click()
    page.go_back()
    expect(page.get_by_label("Tokens a day")).to_have_value("1.5")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("whole number")


def test_a_token_from_elsewhere_is_listed_and_caps_lock_opens_the_palette(visit, page, served):
    page.clock.install()
    visit("/access")
    expect(page.get_by_role("button", name="New token")).to_be_visible()
    expect(page.get_by_text("Loading")).to_have_count(0)
    served.http.post("/api/tokens", json={"name": "kitchen", "plugins": None})
    page.clock.fast_forward(2000)
    expect(page.get_by_role("row", name="kitchen")).to_be_visible()
    page.keyboard.press("Control+K")
    expect(page.get_by_role("dialog")).to_contain_text("Command palette")


def test_without_a_clipboard_copying_fails_in_words(visit, page):
    page.add_init_script("delete Navigator.prototype.clipboard")
    press(panel := plugin_frame(visit("/plugins/site/panel")), "Copy")
    expect(panel.get_by_text("Copied: false")).to_be_visible()
    press(visit("/plugins/site/entries/add"), "Run")
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("alert")).to_contain_text("only over HTTPS")


def test_a_panel_may_give_none_for_options_and_is_told_which_component_failed(visit):
    panel = plugin_frame(visit("/plugins/site/panel"))
    expect(panel.get_by_role("alert").locator("strong")).to_have_text(["List"])
