"""Adding, changing, signing in to and removing servers, in a browser."""

import json
import sys
from pathlib import Path

from playwright.sync_api import expect

from browser import assert_accessible, chromium, page, press, sign_in  # noqa: F401
from mcp_tools.web_server import Authority, WebServer
from support import is_alive, serve, wait_for

SAMPLE = str(Path(__file__).with_name("sample_server.py"))


def test_servers_are_managed_without_a_restart(page, tmp_path):  # noqa: F811
    file = tmp_path / "nekohost/mcp.json"
    file.parent.mkdir()
    file.write_text("{oops")
    with serve(tmp_path) as server, WebServer(authority=Authority()) as web:
        sign_in(page, server)
        page.get_by_role("link", name="MCP servers").click()
        expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
        file.write_text('{"theme": "dark", "servers": {"off": {"disabled": true}}}')
        press(page, "Read the file again")
        expect(page.get_by_role("article", name="off")).to_contain_text("Disabled")

        press(page, "Add a server")
        page.get_by_label("Name", exact=True).fill("sample")
        page.get_by_label("Command").fill(sys.executable)
        page.get_by_label("Arguments").fill(SAMPLE)
        page.get_by_label("Environment variables").fill("SECRET hunter2-secret")
        press(page, "Save")
        expect(page.get_by_label("Environment variables")).to_have_attribute("aria-invalid", "true")
        assert_accessible(page)
        page.get_by_label("Environment variables").fill("SECRET=hunter2-secret")
        page.get_by_role("button", name="Save").dblclick()
        sample = page.get_by_role("article", name="sample")
        expect(sample).to_contain_text("Running")
        first = server.call("mcp_sample", "whoami")["data"]

        press(sample, "Edit")
        variables = page.get_by_label("Environment variables")
        shown = variables.input_value()
        assert "hunter2" not in shown
        variables.fill(f"{shown}\nMORE=1")
        press(sample, "Save")
        expect(variables).to_be_hidden()
        second = server.call("mcp_sample", "whoami")["data"]
        assert second["has_secret"]
        assert second["pid"] != first["pid"]

        press(sample, "Remove")
        press(page.get_by_role("dialog"), "Remove")
        expect(sample).to_be_hidden()
        wait_for(lambda: not is_alive(second["pid"]))
        assert json.loads(file.read_text()) == {
            "theme": "dark",
            "servers": {"off": {"disabled": True}},
        }

        press(page, "Add a server")
        page.get_by_label("Name", exact=True).fill("天気/web")
        page.get_by_role("radio", name="At a URL").check()
        page.get_by_label("URL", exact=True).fill(web.url)
        press(page, "Save")
        remote = page.get_by_role("article", name="天気/web")
        press(remote, "Sign in")
        page.get_by_role("link", name="Deny").click()
        expect(page.get_by_role("alert")).to_contain_text("Signing in failed")
        press(remote, "Sign in")
        page.get_by_role("link", name="Allow").click()
        expect(remote).to_contain_text("Signed in")
        expect(remote).to_contain_text("Running")
        assert_accessible(page)
        press(remote, "Sign out")
        expect(remote).to_contain_text("Needs a sign-in")
        page.errors[:] = [error for error in page.errors if "status of 400" not in error]
