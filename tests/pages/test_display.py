"""N.E.K.O's display.js, in a static page that the manager frames."""

from playwright.sync_api import expect

from browser import sign_in
from pages.neighbours import OFFLINE, plugin_frame, write_site
from support import serve

GAME = """<!doctype html><script src="/plugin-ui-sdk/display.js"></script>
<button onclick="show(display.requestMode('focus'))">focus</button>
<button onclick="show(display.requestMode('fullscreen'))">fill</button>
<button onclick="show(display.exit())">leave</button><output></output><p></p>
<script>
const display = NekoPluginDisplay, at = (tag) => document.querySelector(tag);
const show = (asked) => asked.then((it) => at("output").value = `${it.status} ${it.state.mode}`);
display.onStateChange((state) => at("p").textContent = state.mode);
</script>"""


def test_a_page_fills_the_screen_and_is_told_what_is_unsupported(page, tmp_path):
    folder = write_site(tmp_path / "plugins", "game", OFFLINE, {"static/index.html": GAME})
    with serve(tmp_path / "data", folder) as server:
        sign_in(page, server)
        page.goto(f"{server.url}/plugins/game/panel")
        game = plugin_frame(page)
        for button, result, heard in [
            ("focus", "unsupported normal", ""),
            ("fill", "applied fullscreen", "fullscreen"),
            ("leave", "applied normal", "normal"),
        ]:
            game.get_by_role("button", name=button).click()
            expect(game.locator("output")).to_have_text(result)
            expect(game.locator("p")).to_have_text(heard)
