"""Surfaces as a manifest declares them, and their source files."""

import tomllib

import pytest

from nekohost.host import HostError
from nekohost.host.manifest import parse_manifest
from nekohost.host.surfaces.declarations import read_surfaces
from nekohost.host.surfaces.files import PluginFiles
from nekohost.host.surfaces.sources import read_source
from nekohost.wire.messages import StaticUi
from nekohost.wire.rights import Rights


@pytest.fixture
def code(tmp_path):
    return PluginFiles(tmp_path / "plugin", (), tmp_path / "data", Rights())


@pytest.fixture
def declare(tmp_path):
    def declare(ui, files=(), site=None):
        for name, text in (files if isinstance(files, dict) else dict.fromkeys(files, "")).items():
            (tmp_path / "plugin" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "plugin" / name).write_bytes(text.encode())
        document = tomllib.loads(f'[plugin]\nid = "p"\nentry = "p:P"\n{ui}')
        return read_surfaces(
            parse_manifest(document, tmp_path / "plugin"), site and StaticUi(str(tmp_path / site))
        )

    return declare


def test_id_mode_url_and_permissions_follow_from_the_entry(declare):
    found = declare(
        """ui.panel = [{entry = "ui/panel.tsx"}, {entry = 'static\\a b.html'}]
        ui.guide = {entry = "start.md"}""",
        ["ui/panel.tsx", "static/a b.html", "start.md"],
    )
    assert [(it.id, it.mode, it.url, len(it.permissions)) for it in found.items] == [
        ("main", "hosted-tsx", None, 3),
        ("a b", "static", "/plugin/p/ui/a%20b.html", 3),
        ("start", "markdown", None, 1),
    ]
    assert found.warnings == []


@pytest.mark.parametrize(
    ("ui", "code", "kept"),
    [
        ("ui = 3", "invalid_ui_shape", 0),
        ("ui.panel = 3", "invalid_surface_list", 0),
        ("ui.panel = [3]", "invalid_surface_shape", 0),
        ("ui.panel = {mode = 'static'}", "missing_entry", 0),
        ("ui.panel = {entry = '../outside.tsx'}", "entry_not_found", 1),
        ("ui.panel = {entry = 'a.tsx', mode = 'static'}", "entry_not_served", 1),
        ("ui.panel = {entry = 'a.tsx', id = 3}", "invalid_id", 1),
        ("ui.panel = [{entry = 'a.tsx'}, {entry = 'a.tsx'}]", "invalid_id", 1),
        ("ui.panel = {entry = 'a.tsx', mode = 3}", "invalid_mode", 1),
        ("ui.panel = {entry = 'static/a', mode = 'vue'}", "unsupported_mode", 1),
        ("ui.panel = {entry = 'a.tsx', open_in = 'popup'}", "invalid_open_in", 1),
        ("ui.panel = {entry = 'a.tsx', permissions = 'all'}", "invalid_permissions", 1),
        ("ui.panel = {entry = 'a.tsx', permissions = ['root']}", "unknown_permission", 1),
    ],
)
def test_a_mistake_is_a_warning(declare, ui, code, kept):
    found = declare(ui, ["a.tsx", "static/a", "../outside.tsx"])
    assert ([warning["code"] for warning in found.warnings], len(found.items)) == ([code], kept)


def test_a_static_index_is_a_panel_unless_hidden(declare):
    assert [it.url for it in declare("", ["static/index.html"]).items] == ["/plugin/p/ui/"]
    assert declare("ui.expose_legacy_static_panel = false").items == []


@pytest.mark.parametrize(
    ("site", "url"),
    [
        ("plugin/web", "/plugin/p/ui/b.html"),
        ("data/copy", "/plugin/p/ui/b.html"),
        ("plugin/dist", None),
    ],
)
def test_a_page_outside_static_is_found_in_the_registered_folder(declare, site, url):
    (panel,) = declare("ui.panel = {entry = 'web/b.html'}", ["web/b.html"], site).items
    assert (panel.url, panel.available) == (url, url is not None)


@pytest.mark.parametrize(
    ("locale", "text"), [("ja-JP", "ja"), ("fr", "en"), ("zh-CN", "plain"), ("", "plain")]
)
def test_the_nearest_translation_is_read_without_its_bom(declare, code, locale, text):
    files = {"g.md": "\ufeffplain", "g.ja.md": "ja", "g.en.md": "en"}
    (guide,) = declare("ui.guide = {entry = 'g.md'}", files).items
    assert read_source(code, guide, locale)["source"] == text


def test_only_scripts_inside_the_plugin_are_dependencies(declare, code):
    files = {
        "ui/panel.tsx": "import './a'; import '../../outside'; import '../key.json'",
        "ui/a/index.ts": "export * from '../panel'; import \"../../部品\"",
        "部品.js": "",
        "key.json": "{}",
        "../outside.ts": "",
    }
    (panel,) = declare("ui.panel = {entry = 'ui/panel.tsx'}", files).items
    source = read_source(code, panel, "en")
    assert [file["path"] for file in source["dependencies"]] == ["ui/a/index.ts", "部品.js"]


def test_an_entry_outside_the_plugin_is_not_read(declare, code):
    (guide,) = declare("ui.guide = {entry = '../secret.md'}", ["../secret.md", "a"]).items
    with pytest.raises(HostError, match="is not a file in"):
        read_source(code, guide, "en")
