"""Static pages and panels in the real manager: what they show, and what they can reach."""

import os
import socket

import pytest
from playwright.sync_api import expect

from browser import press, sign_in
from nekohost.cli.author.checks import check_plugin
from pages.neighbours import SCRIPT, WITH_PANEL, other_server, static_frame, write_site
from support import serve

ACTION = "call('/plugin/{}/hosted-ui/action/add', {{args: {{amount: 0}}}}).then((it) => it.status)"


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    root = tmp_path_factory.mktemp("plugins")
    stray = '[[plugin.ui.panel]]\nentry = "web/other.html"\n'
    write_site(root, "alpha")
    write_site(root, "beta")
    write_site(root, "both", WITH_PANEL)
    write_site(root, "stray", stray, {"web/other.html": "<h1>other</h1>"})
    return root


@pytest.fixture(scope="module")
def server(plugins, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("data"), *plugins.iterdir()) as server:
        assert {server.plugin(it.name)["status"] for it in plugins.iterdir()} == {"running"}
        yield server


@pytest.fixture
def show(page, server):
    sign_in(page, server)
    return lambda path: page.goto(f"{server.url}/plugins/{path}") and page


def test_an_edited_script_is_used_at_once(show, server, plugins):
    script = plugins / "beta/static/page.js"
    page = show("beta/panel")
    expect(static_frame(page).locator("output")).to_contain_text("first")
    before = script.stat()
    script.write_text(SCRIPT.replace("first", "again"))
    os.utime(script, ns=(before.st_atime_ns, before.st_mtime_ns))
    page.reload()
    expect(static_frame(page).locator("output")).to_contain_text("again")

    script.write_text(SCRIPT)
    server.http.post("/plugin/beta/reload")
    expect(page.frame_locator("iframe.is-static").locator("output")).to_contain_text("first")
    known = {"If-None-Match": server.http.get("/plugin/beta/ui/page.js").headers["ETag"]}
    assert server.http.get("/plugin/beta/ui/page.js", headers=known).status_code == 304


def test_a_panel_follows_calls_from_elsewhere_and_from_another_tab(show, server):
    panel = show("both/panel").frame_locator("iframe")
    count = server.call("both", "add", amount=0)["data"]
    expect(panel.get_by_text(f"Count: {count}")).to_be_visible()
    for amount in (5, 5):
        count = server.call("both", "add", amount=amount)["data"]
        expect(panel.get_by_text(f"Count: {count}")).to_be_visible()
    other = panel.owner.page.context.new_page()
    other.goto(panel.owner.page.url)
    press(other.frame_locator("iframe"), "Add")
    expect(panel.get_by_text(f"Count: {count + 1}")).to_be_visible()


def test_a_panel_and_a_static_index_are_both_shown(show):
    page = show("both/panel")
    page.get_by_role("radio", name="Page").check()
    expect(static_frame(page).get_by_role("heading")).to_have_text("both")


def test_a_page_outside_the_served_folder_is_explained(show, plugins):
    expect(show("stray/panel/other").get_by_role("alert")).to_contain_text("web/other.html")
    assert "register_static_ui('web')" in str(check_plugin(plugins / "stray"))


def test_an_undeclared_page_calls_an_action(show):
    assert static_frame(show("alpha/panel")).evaluate(ACTION.format("alpha")) == 200


def test_a_page_uses_its_own_plugin_by_every_means(show, server):
    frame = static_frame(show("alpha/panel"))
    image = server.call("alpha", "picture")["data"]["url"]
    outcome = frame.evaluate(
        """async ([main, image]) => {
            localStorage.clear();
            const once = (target, type) => new Promise((done) => target.addEventListener(type, done));
            const events = new EventSource("/plugin/alpha/ui-api/events");
            await once(events, "message");
            const ending = once(events, "message");
            const body = JSON.stringify({ plugin_id: "alpha", entry_id: "add" });
            await fetch(new Request("/runs", { method: "POST", body }));
            const run = new XMLHttpRequest();
            run.open("GET", `${main}/runs/${JSON.parse((await ending).data).run_id}`);
            run.send();
            await once(run, "load");
            const saved = await call("/plugin/alpha/config", { config: { a: { b: 1 } } }, "PUT");
            const picture = document.body.appendChild(Object.assign(new Image(), { src: image }));
            await once(picture, "load");
            return [JSON.parse(run.response).status, saved.status, picture.naturalWidth, document.compatMode];
        }""",
        [server.url, image],
    )
    assert outcome == ["succeeded", 200, 4, "CSS1Compat"]
    frame.page.errors[:] = [it for it in frame.page.errors if "/media/" not in it]  # A first try.
    frame.goto(f"{server.url}/plugin/alpha/ui/index.html")
    assert frame.evaluate(ACTION.format("alpha")) == 200


def test_a_page_cannot_use_another_plugin(show, server):
    page = show("beta/panel")
    beta = static_frame(page).evaluate("origin")
    run = {"plugin_id": "beta", "entry_id": "add", "idempotency_key": "once"}
    run_id = server.http.post("/runs", json=run).json()["run_id"]
    frame = static_frame(show("alpha/panel"))
    statuses = frame.evaluate(
        """([run, id, beta]) => Promise.all([
            call("/runs", run),
            call(`/runs/${id}`),
            call(`/runs/${id}/export`),
            call(`/runs/${id}/cancel`, {}),
            call("/plugin/beta/config"),
            call("/plugin/beta/config", { config: { a: {} } }, "PUT"),
            call("/plugin/beta/hosted-ui/action/add", {}),
            call("/plugin/beta/ui-api/events"),
            call(`${beta}/plugin/beta/config`),
        ].map((reply) => reply.then(({ status }) => status, () => "blocked")))""",
        [run, run_id, beta],
    )
    assert statuses == [403] * 8 + ["blocked"]
    assert frame.evaluate("call('/server/info').then((it) => it.json())")["running_plugins"] == [
        "alpha"
    ]
    page.goto("about:blank")
    page.errors.clear()  # The refusals.


def test_a_tab_of_its_own_shares_the_frames_storage(show, page, server):
    page.goto(f"{server.url}/plugin/alpha/ui/?a=1#b")
    assert page.url.endswith("/plugin/alpha/ui/?a=1#b")
    assert page.evaluate(ACTION.format("alpha")) == 200
    page.evaluate("localStorage.note = 'from the tab'")
    expect(static_frame(show("alpha/panel")).locator("output")).to_contain_text("from the tab")
    expect(static_frame(show("beta/panel")).locator("output")).to_contain_text("null")


def test_storage_comes_along_from_the_shared_origin_and_outlasts_restarts(page, tmp_path):
    data, old = tmp_path / "data", write_site(tmp_path, "old")
    with other_server() as shared:
        page.goto(shared.url)
        page.evaluate("localStorage.note = 'kept'")
    (data / "nekohost").mkdir(parents=True)
    (data / "nekohost/pages-port").write_text(str(shared.server_port))

    def note_of(plugin_id):
        page.goto(f"{server.url}/plugins/{plugin_id}/panel")
        return static_frame(page).locator("output").inner_text().removeprefix("first: ")

    with serve(data, old) as server:
        sign_in(page, server)
        page.goto(f"{shared.url}/plugin/old/ui/")  # A bookmark.
        expect(page.locator("output")).to_contain_text("kept")
        port = page.evaluate("localStorage.clear(), Number(location.port)")
        assert note_of("old") == "null"
        static_frame(page).evaluate("localStorage.note = 'newer'")
        page.goto("about:blank")
    again = old, write_site(tmp_path, "new"), "--port", server.port
    with other_server(port=port), serve(data, *again):
        assert (note_of("old"), note_of("new")) == ("kept", "null")
        page.goto("about:blank")
    with serve(data, *again):
        with pytest.raises(OSError, match="in use"):
            socket.create_server(("127.0.0.1", port))
        assert note_of("old") == "newer"
        page.goto("about:blank")
