"""Which rights a plugin gets, and that only the user can add to them."""

import stat
import sys
from pathlib import Path

import pytest

from nekohost import Host, HostError
from packages.samples import write_release
from support import cli, serve, write_files, write_plugin

USUAL = ["network", "programs"]
NETWORK = """
[permissions.require]
"system.network:connect" = { reason = { en = "For forecasts", ja = "予報" }, hosts = ["a.test"] }
"""
LISTENS = '@message(id="listen")\nasync def listen(self, text): ...'


def rights_of(host, plugin_id="demo"):
    return sorted(map(str, host.plugins[plugin_id].rights.granted))


@pytest.mark.parametrize(
    ("body", "manifest", "expected"),
    [
        ("", "", USUAL),
        ("", "[permissions]\nadmins = [1]", USUAL),
        ("", "[permissions]", []),
        ("", NETWORK, ["network"]),
        (LISTENS, "", ["conversation", *USUAL]),
        (LISTENS, NETWORK, ["network"]),
        ("def f(self): return self.ctx.bus.memory", "", ["conversation", *USUAL]),
        ("def f(self, bus): return getattr(bus, 'frames')", "", ["conversation", *USUAL]),
        ("def f(self, _ctx): return _ctx['latest_user_request']", "", ["conversation", *USUAL]),
        ("def f(self): return self.bus.lifecycle, self.push_message()", "", USUAL),
        ("def f(self): return self.ctx.models", NETWORK, ["model", "network"]),
        ("", "[plugin.models.main]", ["model", *USUAL]),
        ("", '[permissions.ask]\n"system.process:spawn" = {}', []),
        ("", '[permissions.require]\n"system.fs:read" = {}\n"made:up" = {}', []),
    ],
)
async def test_a_plugin_gets_what_it_declares_or_else_the_usual(tmp_path, body, manifest, expected):
    host = Host(write_plugin(tmp_path, body, manifest=manifest), data=tmp_path / "data")
    await host.open(start=False)
    await host.close()

    assert rights_of(host) == expected


async def test_rewriting_its_own_folder_gains_a_plugin_nothing(tmp_path):
    folder = write_plugin(tmp_path, manifest="[permissions]")
    async with Host(folder, data=tmp_path / "data") as host:
        write_plugin(tmp_path, LISTENS)
        await host.reload("demo")
        assert rights_of(host) == []

    manifest = folder / "plugin.toml"
    manifest.write_text(manifest.read_text().replace('id = "demo"', 'id = "fresh"'))
    async with Host(folder, data=tmp_path / "data") as host:
        assert (host.plugins["fresh"].status, rights_of(host, "fresh")) == ("running", [])


async def test_a_plugin_cannot_take_the_id_of_one_that_has_rights_or_data(tmp_path):
    folders = {id: write_plugin(tmp_path, id=id) for id in ("demo", "trusted")}
    async with Host(*folders.values(), data=tmp_path / "data") as host:
        await host.allow("trusted", "everything")
    write_files(folders["demo"], {"plugin.toml": (folders["trusted"] / "plugin.toml").read_text()})

    async with Host(folders["demo"], data=tmp_path / "data") as host:
        (plugin,) = host.plugins
        assert (plugin.id, plugin.status) == ("demo", "load_failed")
        with pytest.raises(HostError, match="cannot take the id 'trusted'"):
            await host.start("demo")


async def test_another_folder_with_the_same_id_inherits_only_denials(tmp_path):
    async with Host(write_plugin(tmp_path / "first"), data=tmp_path / "data") as host:
        await host.allow("demo", "everything")
        await host.deny("demo", "everything", "network")
        await host.allow("demo", "desktop")

    async with Host(write_plugin(tmp_path / "second"), data=tmp_path / "data") as host:
        assert rights_of(host) == ["programs"]


async def test_a_change_restarts_a_plugin_only_if_it_must_and_never_starts_one(tmp_path):
    body = """
    @lifecycle(id="startup")
    async def begin(self):
        self.changes = []
        self.ctx.permissions.on_change(lambda id, state: self.changes.append([id, state.status]))

    @plugin_entry()
    async def look(self):
        network = self.ctx.permissions.get("system.network:connect").status
        return os.getpid(), network, self.changes
    """
    async with Host(write_plugin(tmp_path, body), data=tmp_path / "data") as host:
        first, *_ = await host.call("demo", "look")
        await host.allow("demo", "model")
        changes = [["plugin_sdk.models:invoke", "granted"]]
        assert await host.call("demo", "look") == [first, "granted", changes]

        await host.deny("demo", "network")
        second, network, _ = await host.call("demo", "look")
        assert (second != first, network) == (True, "denied")

        await host.stop("demo")
        await host.allow("demo", "network")
        assert host.plugins["demo"].status == "stopped"


@pytest.mark.parametrize(
    ("action", "right", "reason"),
    [
        ("allow", "netwrok", "Use one of network"),
        ("allow", "read", "read=PATH"),
        ("allow", "read=music", "full path"),
        ("allow", "env=A B", "one NAME"),
        ("deny", "read=/music/live", "has write=.music, which includes"),
    ],
)
def test_a_right_that_would_have_no_effect_is_refused(load, action, right, reason):
    plugin = load()
    plugin.allow("write=/music")

    with pytest.raises(HostError, match=reason):
        getattr(plugin, action)(right)


async def test_an_upgrade_that_wants_more_waits_for_the_user(tmp_path):
    def release(version, manifest):
        return write_release(tmp_path / version, version=version, manifest=manifest)

    async with Host(data=tmp_path / "data") as host:
        await host.installer.install(release("1.0", "[permissions]"), print)
        await host.start("demo")
        (planned,) = (await host.installer.plan(release("2.0", NETWORK), locale="ja")).plugins
        assert [(it.right, it.reason, it.hosts) for it in planned.new_rights] == [
            ("network", "予報", ["a.test"])
        ]

        with pytest.raises(HostError, match="use the network") as refusal:
            await host.installer.install(release("2.0", NETWORK), print)
        assert refusal.value.code == "PLUGIN_UPGRADE_NEEDS_RIGHTS"
        assert (await host.call("demo", "version"), rights_of(host)) == ("1.0", [])

        await host.installer.install(release("2.0", NETWORK), print, accept_rights=True)
        assert (await host.call("demo", "version"), rights_of(host)) == ("2.0", ["network"])

        await host.deny("demo", "programs")
        await host.installer.install(release("3.0", ""), print)
        assert (await host.call("demo", "version"), rights_of(host)) == ("3.0", ["network"])


async def test_an_uninstall_takes_the_rights_along(tmp_path):
    source = write_release(tmp_path / "demo")
    async with Host(data=tmp_path / "data") as host:
        await host.installer.install(source, print)
        await host.deny("demo", "network")
        await host.allow("demo", "desktop")

        for remove_data, expected in ((False, ["programs"]), (True, USUAL)):
            await host.installer.uninstall("demo", remove_data=remove_data)
            await host.installer.install(source, print)
            assert rights_of(host) == expected


def test_the_commands_show_and_change_rights_with_a_host_or_without(tmp_path):
    data = tmp_path / "data"

    def run(*arguments):
        return cli(*arguments, "--data", data, cwd=tmp_path, input="")

    first = run("install", write_release(tmp_path / "1", manifest=NETWORK)).stdout
    assert "use the network (network). It names a.test. Its author says: For forecasts" in first
    assert f"read {tmp_path / 'music'}" in run("allow", "demo", "read=music").stdout
    assert "no plugin 'dmeo'" in run("allow", "dmeo", "network").stderr

    with serve(data) as server:
        upgrade = write_release(tmp_path / "2", version="2.0.0")
        assert "start other programs" in run("install", upgrade).stderr
        assert run("install", upgrade, "--yes").returncode == 0
        assert "You have denied it: network" in run("deny", "demo", "network").stdout
        assert server.plugin("demo")["rights"] == ["programs", f"read={tmp_path / 'music'}"]


@pytest.mark.skipif(sys.platform == "win32", reason="A user's profile is private there already.")
@pytest.mark.parametrize("has_other_files", [False, True])
async def test_the_data_folder_is_closed_to_other_users(tmp_path, has_other_files):
    data = write_files(tmp_path / "data", {"plugins/demo/data/store.db": ""})
    write_files(data, {"mine.txt": ""} if has_other_files else {})
    for folder in (data, data / "plugins"):
        folder.chmod(0o755)

    async with Host(data=data):
        folders = list(filter(Path.is_dir, data.iterdir()))

    assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {0o700}
    assert stat.S_IMODE(data.stat().st_mode) == (0o755 if has_other_files else 0o700)
