"""Signing a browser in, and what it then gives away to other ports."""

import os
import re
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect

from browser import press, sign_in
from pages.neighbours import other_server, static_frame, write_site
from support import Server, cli_command, serve, wait_for


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    with serve(root / "data", write_site(root, "alpha")) as server:
        yield server


def expect_signed_in(page):
    expect(page.get_by_role("article", name="alpha")).to_be_visible()


def forgive_refusals(page):
    page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if "401" not in error]


def test_the_whole_printed_line_signs_in(page, server):
    page.goto(server.url)
    printed = f"nekohost is serving {server.url}/?token={server.token}\nData is in /srv"
    page.get_by_label("Or paste").fill(printed)
    press(page, "Sign in")
    expect_signed_in(page)
    forgive_refusals(page)


def test_a_page_waits_until_any_tab_has_signed_in(page, server):
    waiting = page.context.new_page()
    waiting.goto(f"{server.url}/plugin/alpha/ui/")
    expect(waiting.get_by_role("button", name="Sign in")).to_be_visible()
    sign_in(page, server)
    expect(waiting.get_by_role("heading")).to_have_text("alpha")


def test_a_link_from_the_command_works_once(page, server):
    line = server.cli("open", "--no-browser").stdout
    page.goto(server.url)
    page.get_by_label("Or paste").fill(line)
    press(page, "Sign in")
    expect_signed_in(page)

    page.evaluate("localStorage.clear()")
    page.goto(line.split()[-1])
    expect(page.get_by_text("no longer works")).to_be_visible()
    forgive_refusals(page)


@pytest.mark.parametrize("has_old_cookie", [False, True])
def test_another_port_gets_nothing_and_its_cookies_change_nothing(page, server, has_old_cookie):
    name = f"nekohost_{server.port}"
    if has_old_cookie:
        page.context.add_cookies([{"name": name, "value": server.token, "url": server.url}])
        page.goto(server.url)
    else:
        sign_in(page, server)
    expect_signed_in(page)
    assert page.url == f"{server.url}/"
    page.goto(f"{server.url}/plugins/alpha/panel")
    with other_server(cookies=[f"{name}=planted; Path=/"]) as outside:
        static_frame(page).evaluate("(url) => fetch(url).then(() => {})", outside.url)
        page.goto(outside.url)
    assert len(outside.requests) == 2
    for _, headers in outside.requests:
        replayed = {
            key: value for key, value in headers.items() if key in ("Cookie", "Authorization")
        }
        assert (
            httpx.get(f"{server.url}/plugins", headers=replayed, trust_env=False).status_code == 401
        )
    page.goto(server.url)
    expect_signed_in(page)


def test_a_program_may_still_keep_a_cookie(server):
    with httpx.Client(base_url=server.url, trust_env=False) as program:
        assert program.get("/", params={"token": server.token}).status_code == 303
        assert program.get("/plugins").status_code == 200


def test_images_and_downloads_work_and_their_links_open_nothing_else(page, server):
    run = server.http.post("/runs", json={"plugin_id": "alpha", "entry_id": "picture"}).json()
    sign_in(page, server)
    page.goto(f"{server.url}/history/{run['run_id']}")
    image = page.get_by_role("img", name="Dot")
    expect(image).to_have_js_property("naturalWidth", 4)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").first.click()
    assert "/media/" in download.value.path().read_text()
    key = image.get_attribute("src").partition("?")[2]
    assert httpx.get(f"{server.url}/plugins?{key}", trust_env=False).status_code == 401

    page.goto(f"{server.url}/openapi.json")
    expect(page.locator("body")).to_contain_text('"openapi"')
    forgive_refusals(page)


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in browser is a shell script.")
@pytest.mark.parametrize("in_terminal", [False, True])
def test_serve_opens_the_browser_and_shows_the_token_nowhere(page, tmp_path, in_terminal):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$@" > {opened}\n')
    browser.chmod(0o700)
    reader, writer = os.openpty() if in_terminal else os.pipe()
    command = cli_command(
        "serve", write_site(tmp_path, "alpha"), "--port", 0, "--data", tmp_path / "data"
    )
    environment = {**os.environ, "BROWSER": str(browser)}
    with subprocess.Popen(command, stdout=writer, stderr=writer, env=environment) as process:
        try:
            link = wait_for(lambda: opened.exists() and opened.read_text().strip())
            printed = os.read(reader, 10_000).decode()
            assert Server(process, tmp_path / "data").token not in link + printed
            assert bool(re.search(r"is serving \S+code=", printed)) == in_terminal
            assert ("nekohost open" in printed) != in_terminal
            page.goto(link)
            expect_signed_in(page)
            page.goto("about:blank")
        finally:
            process.terminate()
    os.close(reader)
    os.close(writer)
