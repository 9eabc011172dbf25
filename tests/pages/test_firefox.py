"""The main ways through the manager, in Firefox."""

import pytest

from pages.firefox import running_firefox
from pages.neighbours import OFFLINE, WITH_PANEL, other_server, write_site
from support import serve

RUN = "call('/runs', {{plugin_id: '{}', entry_id: 'add'}}).then((it) => it.status)"


@pytest.fixture
def firefox(tmp_path):
    with running_firefox(tmp_path / "profile") as firefox:
        yield firefox


def test_sign_in_a_form_a_panel_and_a_static_page(firefox, tmp_path):
    data = tmp_path / "data"
    with other_server() as shared:
        firefox.goto(shared.url)
        firefox.evaluate("localStorage.note = 'kept'")
    (data / "nekohost").mkdir(parents=True)
    (data / "nekohost/pages-port").write_text(str(shared.server_port))
    plugins = write_site(tmp_path, "alpha", WITH_PANEL + OFFLINE), write_site(tmp_path, "beta")
    with serve(data, *plugins) as server, other_server() as outside:
        reach_out = f"fetch('{outside.url}').then(() => 'reached', () => 'blocked')"
        firefox.goto(f"{server.url}/plugins/alpha/entries/add")
        firefox.fill("//input", server.cli("open", "--no-browser").stdout.strip())
        firefox.press("Sign in")

        firefox.fill('//main//form//input[not(@type = "password")]', "41")
        firefox.press("Run")
        firefox.find('//*[contains(@class, "panes")][contains(., "41")]')

        firefox.goto(f"{server.url}/plugins/alpha/panel")
        firefox.enter_frame("//main//iframe")
        firefox.enter_frame("//iframe")
        firefox.press("Add")
        firefox.see("Count: 42")
        assert firefox.evaluate(reach_out) == "blocked"

        firefox.goto(f"{server.url}/plugins/alpha/panel/static")
        firefox.enter_frame("//main//iframe")
        firefox.enter_frame("//iframe")
        firefox.see("first: kept")
        assert [firefox.evaluate(RUN.format(it)) for it in ("alpha", "beta")] == [200, 403]
        assert firefox.evaluate(reach_out) == "blocked"
        firefox.evaluate("localStorage.note = 'from the frame'")
        firefox.leave_frame()
        firefox.evaluate("onsecuritypolicyviolation = () => document.body.innerHTML = '<p>Kept in'")
        firefox.enter_frame("//iframe")
        firefox.evaluate(f"setTimeout(() => location = '{outside.url}', 100)")
        firefox.leave_frame()
        firefox.see("Kept in")

        firefox.goto(f"{server.url}/plugin/alpha/ui/")
        firefox.see("first: from the frame")
        firefox.goto(f"{server.url}/plugin/beta/ui/")  # Its first time, so by way of the manager.
        firefox.see("first: kept")
        assert firefox.evaluate(RUN.format("beta")) == 200
        assert outside.requests == []
        assert firefox.evaluate(reach_out) == "reached"
