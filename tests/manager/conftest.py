import pytest

from browser import chromium, page  # noqa: F401
from support import EXAMPLES, ROOT, serve, write_plugin

TESTS = ROOT / "tests"


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """A host with Lab, Showcase and Quiet running, Focus Timer and Spare stopped, Broken failed."""
    root = tmp_path_factory.mktemp("manager")
    broken = write_plugin(root, id="broken", module="1 / 0")
    config = "[mail]\nhost = 'a'\nport = 25\n"
    write_plugin(root / "idle", id="spare", files={"config.example.toml": config})
    hum = "@plugin_entry()\nasync def hum(self): return 1"
    quiet = write_plugin(root, hum, id="quiet", manifest="passive = true")
    running = (TESTS / "manager/lab", TESTS / "pages/showcase", quiet)
    with serve(root / "data", *running, broken, root / "idle", EXAMPLES) as server:
        assert server.plugin("lab")["status"] == "running"
        yield server


@pytest.fixture
def visit(page, served):  # noqa: F811
    """Open a path of the manager, signed in, and return the page."""
    served.http.put("/api/locale", json={"locale": "en"})  # An earlier test may have chosen one.

    def visit(path, server=served):
        page.context.request.get(f"{server.url}/?token={server.token}")
        page.goto(server.url + path)
        page.get_by_role("heading", level=1).wait_for()
        return page

    return visit
