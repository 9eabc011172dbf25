import shutil

import pytest

from nekohost import Host, HostError
from support import log_of, write_plugin

PING = "@plugin_entry()\ndef ping(self): return self.plugin_id"


async def test_a_broken_plugin_fails_alone_with_file_line_and_cause(plugins, open_host):
    plugins("fine", PING)
    plugins("bad_toml", files={"plugin.toml": '[plugin]\nid = "bad_toml"\nentry = \n'})
    plugins("no_entry", files={"plugin.toml": '[plugin]\nid = "no_entry"\n'})
    plugins("gbk", files={"plugin.toml": '[plugin]\nname = "网络搜索"'.encode("gbk")})
    plugins("syntax", files={"__init__.py": "from . import part", "part.py": "x = 1\ndef (:\n"})
    plugins("constructor", "def __init__(self, ctx):\n    raise ValueError('no key')")
    plugins("no_super", "def __init__(self, ctx): ...")
    plugins("no_class", files={"__init__.py": ""})
    plugins("router", files={"__init__.py": "from plugin.sdk.plugin import PluginRouter as Demo"})
    plugins("too_new", manifest='[plugin.sdk]\nsupported = ">=0.5"')
    plugins("script", manifest='type = "script"')
    host = await open_host()

    assert await host.call("fine", "ping") == "fine"
    for plugin_id, cause in {
        "bad_toml": r"plugin\.toml is not valid TOML.*line 3",
        "no_entry": r"plugin\.toml: plugin\.entry is missing",
        "gbk": r"plugin\.toml is not UTF-8 \(at line 2\)\. Save it as UTF-8",
        "syntax": r"part\.py, line 2: SyntaxError",
        "constructor": r"__init__\.py, line 9: ValueError: no key",
        "no_super": r"must call super",
        "no_class": r"names Demo, which .* does not define",
        "router": r"include_router",
        "too_new": r"SDK 0\.1\.0: it needs >=0\.5",
        "script": r"plugin\.type is 'script'",
    }.items():
        assert host.plugins[plugin_id].status == "load_failed", plugin_id
        with pytest.raises(HostError, match=cause):
            await host.call(plugin_id, "ping")


async def test_a_mended_plugin_starts_under_the_id_in_its_manifest(plugins, open_host):
    folder = plugins("real_id", PING)
    folder = folder.rename(folder.with_name("n.e.k.o_plugin_x"))
    manifest = (folder / "plugin.toml").read_text()
    (folder / "plugin.toml").write_text("broken")
    host = await open_host()
    (folder / "plugin.toml").write_text(manifest)
    await host.start("n_e_k_o_plugin_x")
    assert [plugin.id for plugin in host.plugins] == [await host.call("real_id", "ping")]


async def test_files_saved_on_windows_and_sloppy_values_load(plugins, open_host):
    manifest = """[plugin]
id = "windows"
name = "名前"
entry = "plugins.windows:Demo"
author = "Someone"
keywords = 5
store.enabled = "yes"
[plugin_runtime]
auto_start = "true"
timeout = 9999
"""

    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    files = {"plugin.toml": saved(manifest), "config.example.toml": saved('text = """a\nb"""')}
    plugins("windows", PING, files=files)
    plugin = (await open_host()).plugins["windows"]
    assert (plugin.status, plugin.manifest.plugin.name) == ("running", "名前")
    assert plugin.manifest.plugin.store.enabled
    assert plugin.config.effective()["text"] == "a\nb"
    assert [warning.split()[0] for warning in plugin.warnings] == [
        "plugin.keywords",
        "plugin_runtime.timeout",
    ]


@pytest.mark.parametrize(
    ("ranges", "status", "warns"),
    [
        ('supported = ">=0.1.0,<0.3.0"\nrecommended = ">=0.1,<0.2"', "stopped", False),
        ('supported = ">=0.2"\nuntested = ">=0.1"', "stopped", True),
        ('recommended = ">=0.2"', "stopped", True),
        ('compatible = ">=0.2"', "load_failed", False),
        ('conflicts = "==0.1.0"', "load_failed", False),
        ('supported = "newest"', "load_failed", False),
    ],
)
async def test_sdk_ranges_decide_whether_a_plugin_loads(tmp_path, open_host, ranges, status, warns):
    write_plugin(tmp_path / "all", manifest=f"[plugin.sdk]\n{ranges}")
    plugin = (await open_host(tmp_path / "all")).plugins["demo"]
    assert (plugin.status, bool(plugin.warnings)) == (status, warns)


async def test_a_named_plugin_always_starts_and_a_stopped_one_lists_its_last_entries(tmp_path):
    folder = write_plugin(tmp_path / "all", PING)
    async with Host(folder, data=tmp_path / "data") as host:
        assert await host.call("demo", "ping") == "demo"
    async with Host(folder.parent, data=tmp_path / "data") as host:
        assert host.plugins["demo"].status == "stopped"
        assert [entry.id for entry in host.plugins["demo"].entries()] == ["ping"]
        with pytest.raises(HostError, match="nekohost start demo"):
            await host.call("demo", "ping")
        with pytest.raises(HostError, match=r"no plugin 'dmeo'\. Did you mean 'demo'"):
            await host.call("dmeo", "ping")
        await host.set_preference("demo", auto_start=True)
    async with Host(folder.parent, data=tmp_path / "data") as host:
        assert host.plugins["demo"].status == "running"
        await host.set_preference("demo", enabled=False)
        assert host.plugins["demo"].status == "stopped"
        with pytest.raises(HostError, match="disabled"):
            await host.start("demo")


async def test_one_id_in_two_folders_runs_once_and_names_both(plugins, open_host):
    first = plugins("twin", PING)
    second = shutil.copytree(first, first.with_name("twin_copy"))
    host = await open_host()
    assert [plugin.folder for plugin in host.plugins] == [first]
    assert any(str(first) in line and str(second) in line for line in log_of(host.plugins["twin"]))


ORDERED = """
@lifecycle(id="startup")
async def startup(self):
    await asyncio.sleep(0.2 if self.plugin_id == "z" else 0)
    self.push_message(source="up")

@lifecycle(id="shutdown")
async def shutdown(self):
    await asyncio.sleep(0 if self.plugin_id == "z" else 0.2)
    self.push_message(source="down")

@plugin_entry()
def offered(self): ...
"""


async def life_story(tmp_path):
    host, pushes = Host(tmp_path / "プラグイン", data=tmp_path / "data"), []
    with host.signals.pushed.connected(pushes.append):
        async with host:
            pass
    return host, [f"{push.plugin_id} {push.message.source}" for push in pushes]


@pytest.mark.parametrize(
    "needs_z",
    [
        'dependencies = ["z", "httpx>=1"]',
        '[[plugin.dependency]]\nproviders = ["absent", "z"]\nuntested = ">=0.1"',
        '[[plugin.dependency]]\nentry = "offered"\nuntested = ">=0"',
    ],
)
async def test_a_dependency_starts_first_and_stops_last(plugins, tmp_path, needs_z):
    plugins("a", ORDERED, manifest=needs_z)
    plugins("z", ORDERED)
    assert (await life_story(tmp_path))[1] == ["z up", "a up", "a down", "z down"]


async def test_a_cycle_is_named_and_each_member_starts_once(plugins, tmp_path):
    plugins("a", ORDERED, manifest='dependencies = ["z"]')
    plugins("z", ORDERED, manifest='dependencies = ["a"]')
    host, story = await life_story(tmp_path)
    assert story == ["a up", "z up", "z down", "a down"]
    assert "a -> z -> a" in log_of(host.plugins["z"])[0]


async def test_an_unmet_dependency_blocks_the_start_with_the_reason(plugins, open_host):
    plugins("z", manifest='version = "1.0.0"')
    plugins("missing", manifest='dependencies = ["absent"]')
    plugins("old", manifest='[[plugin.dependency]]\nid = "z"\nuntested = ">=2"')
    plugins("rival", manifest='[[plugin.dependency]]\nid = "z"\nconflicts = true')
    plugins("entry", manifest='[[plugin.dependency]]\nentry = "z:nope"\nuntested = ">=0"')
    host = await open_host()
    for plugin_id, reason in {
        "missing": "needs absent, which is missing",
        "old": "z is at 1.0.0, but it needs >=2",
        "rival": "conflicts with z",
        "entry": "needs z:nope",
    }.items():
        with pytest.raises(HostError, match=reason) as refusal:
            await host.start(plugin_id)
        assert refusal.value.code == "PLUGIN_DEPENDENCY_CHECK_FAILED"
