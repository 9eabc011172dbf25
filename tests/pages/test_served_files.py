"""The host serves for a plugin only what the plugin could read itself."""

import sys

import httpx
import pytest

from nekohost.support.plain_files import pinned
from support import serve, write_files, write_plugin

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege there.")

BODY = """
@plugin_entry()
def publish(self, folder):
    from nekohost.wire.messages import StaticUi
    self.ctx.pages.static_ui = StaticUi(folder)  # Past the SDK, which looks for the index.
    self.set_list_actions([])
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("files").resolve()
    guide = '[[plugin.ui.guide]]\nentry = "data/nekohost/token"\nid = "g"\nmode = "markdown"\n'
    write_plugin(root, BODY, manifest=guide, files={"i18n/en.json": "{}"})
    write_files(root, {"private/a.json": '{"secret": 1}', "shared/a.json": "{}"})
    return root


@pytest.fixture(scope="module")
def server(root):
    """Its data folder lies in the plugin's own, as an author's may."""
    with serve(root / "demo/data", root / "demo") as server:
        assert server.plugin("demo")["status"] == "running"
        yield server


def status_of(server, path):
    return httpx.get(f"{server.url}/plugin/demo/{path}", trust_env=False).status_code


def test_links_and_entries_lead_nowhere_private(server, root):
    (root / "demo/static").symlink_to(root / "private")
    assert status_of(server, "ui/a.json") == 403
    assert server.http.get("/plugin/demo/ui-info").json()["static_files"] == []
    assert server.http.get("/plugin/demo/hosted-ui/source?kind=guide&id=g").status_code == 404

    assert status_of(server, "ui-api/i18n/en.json") == 200
    (root / "demo/i18n").rename(root / "demo/kept")
    (root / "demo/i18n").symlink_to(root / "private")
    assert status_of(server, "ui-api/i18n/a.json") == 403
    (root / "demo/i18n").unlink()


def test_a_catalog_that_is_a_link_does_not_reveal_the_token(server, root):
    write_files(root / "demo", {"i18n/ja.json": '{"own": "猫"}'})
    (root / "demo/i18n/fr.json").symlink_to(server.data / "nekohost/address.json")
    server.http.post("/plugin/demo/reload")
    context = server.http.get("/plugin/demo/hosted-ui/context?kind=guide&id=g").text
    assert "猫" in context
    assert server.token not in context


def test_a_registered_folder_is_served_only_if_the_plugin_may_read_it(server, root):
    def served(folder, name="a.json"):
        assert server.call("demo", "publish", folder=str(folder))["success"]
        return status_of(server, f"ui/{name}") == 200

    storage = server.data / "plugins"
    write_files(storage, {f"{it}/a.json": "{}" for it in ("demo/data", "demo/cache", "other/data")})
    assert served(storage / "demo/data")
    assert served(storage / "demo/cache")
    assert not served(root / "shared")
    assert server.cli("allow", "demo", f"read={root}").returncode == 0
    assert served(root / "shared")
    assert not served(storage / "other/data")
    assert not served(root, "demo/data/nekohost/token")


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere plugins are not so confined.")
def test_a_link_made_after_the_check_is_not_followed(tmp_path):
    write_files(tmp_path, {"own/a": "own", "private/a": "private"})
    is_own = (tmp_path / "own/a").__eq__
    with pinned(tmp_path / "own/a", is_own) as file:
        (tmp_path / "own").rename(tmp_path / "moved")
        (tmp_path / "own").symlink_to(tmp_path / "private")
        assert file.read_text() == "own"
    with pytest.raises(OSError, match="leads out"), pinned(tmp_path / "own/a", is_own):
        pass
