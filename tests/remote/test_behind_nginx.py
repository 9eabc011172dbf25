"""The manager, plugins' pages and MCP, through the manual's nginx block."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from browser import TIMEOUT_MS, assert_accessible, chromium, press  # noqa: F401
from companion import card_plugin
from nekohost.server.app import ALL_ROUTERS, PAGE_ROUTERS
from pages.neighbours import OFFLINE, WITH_PANEL, other_server, static_frame, write_site
from reliability.test_api_surface import PUBLIC, requests_to
from remote.nginx import behind_nginx
from support import write_plugin

ADD = "call('/plugin/{}/hosted-ui/action/add', {{args: {{amount: 0}}}}).then((it) => it.status)"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    second = {
        "static/second.html": '<h1>second</h1><output></output><script src="page.js"></script>'
    }
    plugins = [
        write_site(folder, "hello", files=second),
        write_site(folder, "offline", OFFLINE),
        write_site(folder, "panel", WITH_PANEL),
        write_plugin(folder, card_plugin.PLUGIN, id="cards"),
    ]
    with behind_nginx(folder, *plugins) as site:
        assert {site.server.plugin(each.name)["status"] for each in plugins} == {"running"}
        yield site


@pytest.fixture(scope="module")
def tab(chromium, site):  # noqa: F811
    """Signed in by the link that `nekohost open` prints."""
    context = chromium.new_context(
        locale="en-US", reduced_motion="reduce", ignore_https_errors=True
    )
    context.set_default_timeout(TIMEOUT_MS)
    tab = context.new_page()
    link = site.server.cli("open", "--no-browser").stdout.split()[-1]
    assert link.startswith(f"{site.url}/?code=")
    tab.goto(link)
    expect(tab.get_by_role("heading", level=1)).to_have_text("Plugins")
    yield tab
    context.close()


@pytest.fixture
def show(tab, site):
    return lambda path: tab.goto(site.url + path) and tab


def test_a_panel_works_and_follows_the_stream(show, site):
    panel = show("/plugins/panel/panel").frame_locator("iframe")
    press(panel, "Add")
    expect(panel.get_by_text("Count: 1")).to_be_visible()
    site.server.call("panel", "add", amount=5)
    expect(panel.get_by_text("Count: 6")).to_be_visible()


def test_a_card_shows_its_image_and_its_button_works(show, site):
    tab = show("/chat")
    image = site.server.call("cards", "upload")["data"]
    html = f'<img alt="" src="{image}"><button data-neko-action="play">play</button>'
    site.server.call("cards", "card", html=html, actions=card_plugin.ACTIONS)
    card = tab.frame_locator(".chat iframe")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 64)
    press(card, "play")
    expect(tab.get_by_text("Started Nya")).to_be_visible()


def test_a_static_page_uses_its_plugin_and_keeps_what_it_stores(show, site):
    tab = show("/plugins/hello/panel")
    image = site.server.call("hello", "picture")["data"]["url"]
    outcome = static_frame(tab).evaluate(
        """async (image) => {
            const once = (target, type) => new Promise((done) => target.addEventListener(type, done));
            const events = new EventSource("/plugin/hello/ui-api/events");
            await once(events, "message");
            const ending = once(events, "message");
            await call("/runs", { plugin_id: "hello", entry_id: "add" });
            const run = new XMLHttpRequest();
            run.open("GET", `/runs/${JSON.parse((await ending).data).run_id}`);
            run.send();
            await once(run, "load");
            const saved = await call("/plugin/hello/config", { config: { a: { b: 1 } } }, "PUT");
            const file = await fetch("page.js", { credentials: "include" });
            const picture = document.body.appendChild(Object.assign(new Image(), { src: image }));
            await once(picture, "load");
            return [JSON.parse(run.response).status, saved.status, file.status, picture.naturalWidth];
        }""",
        image,
    )
    assert outcome == ["succeeded", 200, 200, 4]
    static_frame(tab).evaluate(
        "setTimeout(() => { localStorage.note = '猫'; location = 'second.html' })"
    )
    expect(tab.frame_locator("iframe.is-static").get_by_role("heading")).to_have_text("second")
    expect(static_frame(tab).locator("output")).to_have_text("first: 猫")

    tab.goto(f"{site.url}/plugin/hello/ui/?a=1#part", wait_until="commit")
    expect(tab.locator("output")).to_have_text("first: 猫")
    assert tab.evaluate("[origin, location.search + location.hash]") == ["null", "?a=1#part"]
    assert tab.evaluate(ADD.format("hello")) == 200


def test_a_static_page_reaches_neither_the_manager_nor_a_neighbour_nor_the_network(show):
    frame = static_frame(show("/plugins/offline/panel"))
    assert frame.evaluate("[origin, Object.keys(localStorage)]") == ["null", []]
    assert frame.evaluate(ADD.format("offline")) == 200
    assert frame.evaluate(ADD.format("hello")) == 403
    assert frame.evaluate("call('/plugin/hello/ui-api/storage').then((it) => it.status)") == 403
    assert frame.evaluate("call('/api/tokens').then((it) => it.status)") == 404
    with pytest.raises(Exception, match="SecurityError"):
        frame.evaluate("parent.localStorage")
    with other_server() as other:
        frame.evaluate("(url) => fetch(url).catch(() => {})", other.url)
        assert not other.requests


def test_every_route_checks_the_token_the_origin_and_a_pages_key(site):
    owner = {"Authorization": f"Bearer {site.server.token}"}
    for_pages = {*requests_to(PAGE_ROUTERS), ("GET", "/media/x")}
    with httpx.Client(**site.client) as client:
        key = client.post("/api/plugins/offline/page-access", headers=owner).json()["key"]
        for route in requests_to(ALL_ROUTERS):

            def status(headers, route=route):
                return client.request(*route, headers=headers).status_code

            assert status(owner | {"Origin": "https://example.test"}) == 403, route
            assert status(owner | {"Host": "example.test"}) == 403, route
            if not (route[0] == "GET" and route[1] in PUBLIC):
                assert status({}) == 401, route
                assert status(owner | {"Origin": "null"}) == 403, route
                assert status({"X-Nekohost-Key": key.replace("offline", "hello")}) == 401, route
                if route not in for_pages:
                    assert status({"X-Nekohost-Key": key}) in (403, 404, 405), route
        page = client.get("/plugin/hello/ui/")
        assert page.headers["Content-Security-Policy"].startswith("sandbox allow-scripts")
        full = {"items": {"big": "x" * 6_000_000}}
        stored = client.patch("/plugin/offline/ui-api/storage", json=full, headers=owner)
        assert stored.headers["X-Error-Code"] == "TOO_LARGE"


def test_a_token_from_the_manager_serves_an_mcp_client_until_it_is_revoked(show, site):
    tab = show("/access")
    press(tab, "New token")
    tab.get_by_label("Name", exact=True).fill("kitchen")
    tab.get_by_role("checkbox", name="hello").check()
    assert_accessible(tab)
    press(tab, "Create")
    secret = tab.get_by_text(re.compile("^nkh_")).inner_text()
    headers = site.client["headers"] | {"Authorization": f"Bearer {secret}"}
    options = site.client | {"headers": headers}

    async def call_tool():
        async with httpx2.AsyncClient(**options) as http:
            transport = streamable_http_client(f"{options['base_url']}/mcp", http_client=http)
            async with Client(transport) as client:
                return await client.call_tool("hello__add", {})

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        assert not pool.submit(asyncio.run, call_tool()).result().is_error
    press(tab, "Revoke")
    press(tab.get_by_role("dialog").or_(tab.get_by_role("alertdialog")), "Revoke")
    expect(tab.get_by_role("cell", name="kitchen")).to_have_count(0)
    with httpx.Client(**options) as client:
        assert client.get("/plugins").status_code == 401


def test_a_proxys_own_error_says_that_the_host_cannot_be_reached(show):
    tab = show("/plugins/hello/entries")
    tab.route("**/reload", lambda route: route.fulfill(status=502, body="<html>"), times=1)
    press(tab, "Reload")
    expect(tab.get_by_text("Is nekohost serve running?")).to_be_visible()


def test_signing_in_with_the_token_puts_it_in_no_address_or_cookie(show, site):
    tab, addresses = show("/"), []
    tab.evaluate("localStorage.clear()")
    tab.reload()
    tab.on("request", lambda request: addresses.append(request.url))
    tab.get_by_label("Or paste").fill(site.server.token)
    press(tab, "Sign in")
    expect(tab.get_by_role("heading", level=1)).to_have_text("Plugins")
    assert site.server.token not in str([addresses, tab.context.cookies()])
