from bridge.rig import connect, unpack
from browser import assert_accessible, chromium, page, press, sign_in  # noqa: F401


def test_the_manager_builds_the_package_and_shows_the_connection(home, neko, page, tmp_path):  # noqa: F811
    sign_in(page, home)
    page.get_by_role("link", name="Settings").click()
    card = page.locator("section", has_text="Bridge to N.E.K.O")
    card.get_by_text("Not connected").wait_for()
    with page.expect_download() as download:
        press(card, "Download the bridge")
    assert download.value.suggested_filename == "nekohost_bridge.neko-plugin"
    card.get_by_text("Keep it secret").wait_for()

    bridge = connect(neko, unpack(download.value.path(), tmp_path, old=True))
    card.get_by_text("Connected", exact=True).wait_for()
    card.get_by_text("Cards are shown only in the chat here.").wait_for()
    assert_accessible(page)

    press(card, "End the pairing")
    press(page.get_by_role("dialog"), "End the pairing")
    card.get_by_text("Not connected").wait_for()
    neko.wait_for(lambda: bridge.status["status"] == "unpaired")
