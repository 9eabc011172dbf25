"""What the pages of a plugin without the right `network` can reach, in the real manager."""

import select
import socket

import pytest
from playwright.sync_api import expect

from browser import press, sign_in
from pages.neighbours import (
    OFFLINE,
    WITH_PANEL,
    other_server,
    plugin_frame,
    static_frame,
    write_site,
)
from support import serve, wait_for

GUIDE = '[[plugin.ui.guide]]\nentry = "guide.md"\n'
WAYS_OUT = {
    "fetch": "fetch(`http://${to}`).catch(() => {})",
    "image": "new Image().src = `http://${to}`",
    "frame": "add('iframe', { src: `http://${to}` })",
    "WebRTC": """
        const iceServers = [{ urls: `turn:${to}?transport=tcp`, username: "a", credential: "b" }];
        window.peer = new RTCPeerConnection({ iceServers, iceTransportPolicy: "relay" });
        peer.createDataChannel("out");
        await peer.setLocalDescription();
    """,
    "navigation": "setTimeout(() => location = `http://${to}`, 100)",
}


@pytest.fixture(scope="module")
def outside():
    with other_server() as outside:
        yield outside


@pytest.fixture(scope="module")
def server(tmp_path_factory, outside):
    root, guide = tmp_path_factory.mktemp("plugins"), {"guide.md": f"[More]({outside.url}/guide)"}
    offline = write_site(root, "offline", WITH_PANEL + GUIDE + OFFLINE, guide)
    online = write_site(root, "online", WITH_PANEL, {"static/worker.js": ""})
    with serve(root / "data", offline, online) as server:
        yield server


@pytest.fixture
def show(page, server):
    sign_in(page, server)
    yield lambda path: page.goto(f"{server.url}/{path}") and page
    page.goto("about:blank")
    page.errors.clear()  # The refusals.


def try_every_way(frame):
    """A listener for each way, which is readable once anything has connected to it."""
    listeners = {way: socket.create_server(("127.0.0.1", 0)) for way in WAYS_OUT}
    add = (
        "(tag, fields) => document.body.append(Object.assign(document.createElement(tag), fields))"
    )
    for way, listener in listeners.items():
        script = f"async (to) => {{ const add = {add}; try {{ {WAYS_OUT[way]} }} catch {{}} }}"
        frame.evaluate(script, f"127.0.0.1:{listener.getsockname()[1]}")
    return listeners


def reached(listeners):
    return {way for way, each in listeners.items() if select.select([each], [], [], 0)[0]}


def test_a_panel_a_page_and_a_tab_connect_to_nothing(show):
    def tab(plugin_id):
        page = show(f"plugin/{plugin_id}/ui/")
        expect(page.locator("output")).to_contain_text("first")
        return page.main_frame

    def panel(plugin_id):
        frame = plugin_frame(show(f"plugins/{plugin_id}/panel/main"))
        expect(frame.get_by_text("Count")).to_be_visible()
        return frame

    def static_page(plugin_id):
        return static_frame(show(f"plugins/{plugin_id}/panel/static"))

    attempts = []
    for place in (panel, static_page, tab):
        frame = place("offline")
        attempts.append(try_every_way(frame))
        wait_for(lambda frame=frame: frame.wait_for_timeout(1) or "chrome-error" in frame.url)
    allowed = try_every_way(frame := static_page("online"))
    # WebRTC tries nothing on a machine that has only loopback.
    wait_for(lambda: frame.wait_for_timeout(1) or reached(allowed) >= {*WAYS_OUT} - {"WebRTC"})
    assert [reached(each) for each in attempts] == [set()] * 3
    for listeners in (*attempts, allowed):
        for listener in listeners.values():
            listener.close()


def test_they_use_their_plugin_and_the_manager_as_others_do(show):
    page = show("plugins/offline/panel/main")
    press(panel := plugin_frame(page), "Add")
    expect(panel.get_by_text("Count: 1")).to_be_visible()
    panel.evaluate("parent.postMessage({ type: 'greeting' }, '*')")
    page.context.add_init_script("heard = []; onmessage = ({ data }) => heard.push(data.type)")
    page.get_by_role("radio", name="Page").check()
    frame = static_frame(page)
    frame.wait_for_function("heard.join() === 'neko-hosted-surface-activated,greeting'")
    frame.evaluate("window.isOld = true; location = '/plugin/offline/ui?again'")
    frame.wait_for_function("!window.isOld && heard.join() === 'neko-hosted-surface-activated'")
    action = "call('/plugin/offline/hosted-ui/action/add', {}).then((it) => it.status)"
    assert frame.evaluate(action) == 200


def test_a_page_gets_no_document_without_the_policy(show, server, outside):
    page = show("plugins/offline/panel/main")
    expect((panel := plugin_frame(page)).get_by_text("Count")).to_be_visible()
    with page.expect_console_message(lambda message: "frame-src" in message.text):
        panel.evaluate("location = '/assets/frame/panel.html'")

    frame = static_frame(show("plugins/offline/panel/static"))
    through_an_error = """async (url) => {
        const frame = Object.assign(document.createElement("iframe"), { src: "a".repeat(70_000) });
        await new Promise((loaded) => document.body.appendChild(frame).onload = loaded);
        await frame.contentWindow.fetch(url);
    }"""
    with pytest.raises(Exception, match="SecurityError"):
        frame.evaluate(through_an_error, f"{outside.url}/error")


def test_a_service_worker_goes_with_the_right(show, server):
    register = "navigator.serviceWorker.register('worker.js').then(() => 'ok', String)"
    count = "navigator.serviceWorker.getRegistrations().then((all) => all.length)"
    assert static_frame(show("plugins/online/panel/static")).evaluate(register) == "ok"
    server.http.patch("/api/plugins/online/rights", json={"deny": ["network"]})
    frame = static_frame(show("plugins/online/panel/static"))
    assert (frame.evaluate(count), "403" in frame.evaluate(register)) == (0, True)
    server.http.patch("/api/plugins/online/rights", json={"allow": ["network"]})


def test_the_user_is_asked_before_a_link_is_opened(show, server, outside):
    page = show("plugins/offline/guide")
    plugin_frame(page).get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{outside.url}/guide")
    press(page, "Cancel")

    server.call("offline", "link_to", url=f"{outside.url}/menu")
    press(page, "More actions for offline")
    page.get_by_role("menuitem", name="site").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{outside.url}/menu")

    static_frame(show("plugins/offline/panel/static")).evaluate(f"open('{outside.url}/page')")
    expect(page.get_by_role("dialog")).to_contain_text(f"{outside.url}/page")
    assert outside.requests == []
    press(page, "Open")
    wait_for(lambda: page.wait_for_timeout(1) or outside.requests)


def test_a_pushed_link_is_asked_about_unless_its_plugin_has_the_network(show, server):
    with other_server() as site:
        for plugin_id in ("offline", "online"):
            server.call(plugin_id, "say", text=f"[From {plugin_id}]({site.url}/{plugin_id})")
        page = show("chat")
        question = page.get_by_role("dialog", name="Open this link?")
        for button in ("left", "middle", "right"):
            page.get_by_role("log").get_by_role("link", name="From offline").click(button=button)
            expect(question).to_contain_text(f"{site.url}/offline")
            press(page, "Cancel")
        with page.context.expect_page():
            page.get_by_role("log").get_by_role("link", name="From online").click()
        page.get_by_role("button", name="Notices").click()
        page.get_by_role("dialog").get_by_role("link", name="From offline").click()
        expect(question).to_contain_text(f"{site.url}/offline")
        wait_for(lambda: page.wait_for_timeout(1) or site.requests)
        assert [path for path, _ in site.requests] == ["/online"]


@pytest.mark.parametrize("path", ["/chat", "/assets/frame/guide.html", "/plugin/offline/ui/"])
def test_the_browser_is_told_not_to_look_up_the_hosts_of_links(server, path):
    reply = server.http.get(path, headers={"Sec-Fetch-Mode": "navigate"}, follow_redirects=True)
    assert reply.headers["X-DNS-Prefetch-Control"] == "off"
