import asyncio
import os
from pathlib import Path

import pytest

from nekohost import Host, HostError
from nekohost.cli.idle_host import idle_host, install_alone
from nekohost.host import Status
from nekohost.host.manifest import read_manifest
from nekohost.host.packages.build import Bundle, build_package
from nekohost.host.packages.installer import Installer
from packages.samples import build, read_files, write_release
from support import write_files

BROKEN = "raise RuntimeError('a bad release')"
KEEPER = """
@plugin_entry()
async def save(self, **_):
    await self.config.set("demo.chosen", "mine")
    await self.store.set("key", "stored")
    for path in (self.data_path("file"), self.plugin_dir / "own" / "file"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("written")

@plugin_entry()
async def recall(self, **_):
    files = [self.data_path("file"), self.plugin_dir / "own" / "file"]
    stored = (await self.store.get("key")).unwrap()
    return [await self.config.get("demo"), stored, *(path.read_text() for path in files)]
"""


@pytest.fixture
def release(tmp_path):
    def write(version, id="demo", **parts):
        return write_release(tmp_path / f"{id}-{version}", id, version, **parts)

    return write


async def install(target, source):
    """Through an open host, or into a `Layout` as the command line does without one."""
    if isinstance(target, Host):
        (installed,) = await target.installer.install(source, print)
    else:
        (installed,) = await install_alone(target, source, print)
    return installed


async def uninstall_alone(layout, plugin_id, **options):
    async with idle_host(layout) as host:
        return await host.installer.uninstall(plugin_id, **options)


async def test_installing_runs_none_of_the_plugins_code(layout, release):
    ran = layout.storage_dir("demo") / "data" / "ran"
    ran.parent.mkdir(parents=True)
    package = build(release("1.0.0", top=f"open({str(ran)!r}, 'w').close()"))
    async with Host(data=layout.root) as host:
        assert (await install(host, package)).action == "install"

        assert not ran.exists()
        await host.start("demo")
        assert await host.call("demo", "version") == "1.0.0"


async def test_an_upgrade_keeps_everything_and_a_broken_one_is_rolled_back(layout, release):
    await install(layout, release("1.0.0", body=KEEPER, manifest="[demo]\nsize = 1\n"))
    expected = [{"chosen": "mine", "size": 2}, "stored", "written", "written"]
    async with Host(data=layout.root) as host:
        await host.call("demo", "save")

        done = await install(host, release("2.0.0", body=KEEPER, manifest="[demo]\nsize = 2\n"))
        assert (done.action, done.previous_version, done.restarted) == ("upgrade", "1.0.0", True)
        assert await host.call("demo", "recall") == expected

        with pytest.raises(HostError, match="a bad release") as failure:
            await install(host, release("3.0.0", top=BROKEN))
        assert failure.value.code == "PLUGIN_UPGRADE_ROLLED_BACK"
        assert await host.call("demo", "version") == "2.0.0"
        assert await host.call("demo", "recall") == expected


async def test_calls_made_during_an_upgrade_are_answered(layout, release):
    await install(layout, release("1.0.0"))
    async with Host(data=layout.root) as host:
        calls = []

        def call_while_it_is_away(plugin):
            if plugin.is_starting:
                calls.append(asyncio.create_task(host.call("demo", "version")))

        with host.signals.plugin_changed.connected(call_while_it_is_away):
            await Installer(host).install(release("2.0.0"), print)

        assert set(await asyncio.gather(*calls)) == {"2.0.0"}


async def test_an_upgrade_made_with_no_host_is_on_trial_until_it_has_started(
    layout, release, wheels
):
    wheels.add("dep", "2.0")
    wheels.add("dep", "3.0")
    await install(layout, release("1.0.0"))
    await install(layout, release("2.0.0", top="import dep", requires=["dep==2.0"]))
    await install(layout, release("3.0.0", top=BROKEN, requires=["dep==3.0"]))
    for wheel in wheels.folder.iterdir():
        wheel.unlink()

    async with Host(data=layout.root) as host:
        assert await host.call("demo", "version") == "2.0.0"
        assert "3.0.0 did not start" in host.plugins["demo"].warnings[0]

        write_files(layout.installed / "demo", {"__init__.py": BROKEN})
        with pytest.raises(HostError, match="a bad release"):
            await host.reload("demo")


async def test_an_upgrade_starts_a_failed_plugin_and_leaves_a_stopped_one(layout, release):
    await install(layout, release("1.0.0", top=BROKEN))
    async with Host(data=layout.root) as host:
        await install(host, release("2.0.0"))
        assert await host.call("demo", "version") == "2.0.0"

        await host.stop("demo")
        assert (await install(host, release("1.5.0"))).action == "downgrade"
        plugin = host.plugins["demo"]
        assert (plugin.status, plugin.manifest.plugin.version) == (Status.STOPPED, "1.5.0")


async def test_an_upgrade_that_disables_the_plugin_leaves_it_stopped(layout, release):
    await install(layout, release("1.0.0"))
    async with Host(data=layout.root) as host:
        done = await install(host, release("2.0.0", manifest="enabled = false"))

        assert (done.restarted, host.plugins["demo"].status) == (False, Status.STOPPED)


async def test_a_failed_install_leaves_what_was_there(layout, release, tmp_path):
    await install(layout, release("1.0.0"))
    before = read_files(layout.installations)
    truncated = tmp_path / "truncated.neko-plugin"
    truncated.write_bytes(build(release("2.0.0")).read_bytes()[:-40])

    for source, reason in [
        (truncated, "truncated"),
        (release("2.0.1", requires=["absent"]), "absent was not found"),
    ]:
        with pytest.raises(HostError, match=reason):
            await install(layout, source)
        assert read_files(layout.installations) == before

    assert (await install(layout, build(release("2.0.0")))).action == "upgrade"


async def test_a_folder_that_cannot_be_replaced_keeps_running(layout, release, monkeypatch):
    await install(layout, release("1.0.0"))
    rename = Path.replace

    def refuse_the_new_code(path, target):
        if path.name == "unpacked":
            raise OSError(16, "in use")
        return rename(path, target)

    async with Host(data=layout.root) as host:
        monkeypatch.setattr(Path, "replace", refuse_the_new_code)
        with pytest.raises(HostError, match="in use"):
            await install(host, release("2.0.0"))

        assert await host.call("demo", "version") == "1.0.0"


async def test_changed_data_wins_and_changed_code_is_set_aside(layout, release):
    shipped = {"state.json": "1", "same.json": "1", "dropped.json": "1", "code.py": "1"}
    await install(layout, release("1.0.0", files=shipped))
    folder = layout.installed / "demo"
    write_files(folder, {"state.json": "mine", "code.py": "patched", "db": "mine"})

    files = {"state.json": "2", "same.json": "2", "code.py": "2", "db/now_a_folder": "2"}
    done = await install(layout, release("2.0.0", files=files))

    now = read_files(folder)
    assert [now.get(name) for name in shipped] == [b"mine", b"2", None, b"2"]
    (aside,) = (layout.storage_dir("demo") / "replaced-files").iterdir()
    assert read_files(aside) == {"code.py": b"patched", "db": b"mine"}
    assert str(aside) in done.notes[0]


async def test_a_folder_that_was_put_there_by_hand_keeps_its_data(layout, release):
    files = {"login.json": "mine", "stale.py": "", "vendor/old-1.0.dist-info/METADATA": ""}
    write_release(layout.installed / "demo", files=files)

    await install(layout, release("2.0.0"))

    now = read_files(layout.installed / "demo")
    assert (now["login.json"], "stale.py" in now) == (b"mine", False)
    assert not (layout.installed / "demo/vendor").exists()


async def test_uninstalling_keeps_the_data_for_a_later_install(layout, release):
    source = release("1.0.0", body=KEEPER)
    await install(layout, source)
    async with Host(data=layout.root) as host:
        await host.call("demo", "save")

        await host.installer.uninstall("demo")
        assert (list(host.plugins), list(layout.installed.iterdir())) == ([], [])

        await install(host, source)
        await host.start("demo")
        assert (await host.call("demo", "recall"))[1:] == ["stored", "written", "written"]


async def test_data_is_removed_only_after_the_plugin_has_stopped(layout, release):
    farewell = '@lifecycle(id="shutdown")\nasync def end(self): await self.store.set("a", 1)'
    await install(layout, release("1.0.0", body=KEEPER + farewell))
    async with Host(data=layout.root) as host:
        await host.call("demo", "save")

        done = await host.installer.uninstall("demo", remove_data=True)

    assert (done.left_behind, layout.storage_dir("demo").exists()) == ([], False)


async def test_data_that_cannot_be_deleted_is_named(layout, monkeypatch):
    locked = write_files(layout.storage_dir("demo"), {"locked": "", "free": ""}) / "locked"
    unlink = os.unlink

    def refuse_one(path, **options):
        if Path(path).name == "locked":
            raise PermissionError(13, "in use")
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", refuse_one)
    done = await uninstall_alone(layout, "demo", remove_data=True)

    assert (done.left_behind, str(locked) in done.message) == ([str(locked)], True)


@pytest.mark.parametrize("name", ["_demo", "..", "../plugins/demo", "", "absent"])
async def test_uninstalling_a_wrong_name_touches_nothing(layout, release, name):
    await install(layout, release("1.0.0"))
    data = write_files(layout.storage_dir("demo"), {"data": ""})

    with pytest.raises(HostError, match="No plugin"):
        await uninstall_alone(layout, name, remove_data=True)

    assert read_files(data) == {"data": b""}


async def test_an_id_that_is_served_from_elsewhere_is_refused_naming_both(layout, release):
    served = release("1.0.0")
    async with Host(served, data=layout.root) as host:
        with pytest.raises(HostError) as refusal:
            await install(host, release("2.0.0"))
        assert str(served) in refusal.value.message
        assert str(layout.installed / "demo") in refusal.value.message

        with pytest.raises(HostError, match="not installed"):
            await host.installer.uninstall("demo", remove_data=True)


async def test_a_former_or_lookalike_id_blocks_an_install(layout, release):
    await install(layout, release("1.0.0"))
    renamed = release("2.0.0", "fresh")
    manifest = (renamed / "plugin.toml").read_text()
    write_files(renamed, {"plugin.toml": manifest.replace("]", ']\nprevious_ids = ["demo"]', 1)})

    for source in (renamed, release("3.0.0", "Demo")):
        async with idle_host(layout) as host:
            (step,) = (await host.installer.plan(source)).plugins
        assert (step.action, str(layout.installed / "demo") in step.reason) == ("blocked", True)


async def test_an_installed_plugin_stands_in_for_an_example(layout, release, tmp_path):
    host = Host(data=layout.root)
    host.paths.fallback.append(write_release(tmp_path / "examples" / "demo").parent)
    async with host:
        await install(host, release("2.0.0"))
        assert await host.call("demo", "version") == "2.0.0"

        await host.installer.uninstall("demo")
        assert host.plugins["demo"].manifest.plugin.version == "1.0.0"


async def test_a_bundle_installs_all_of_its_plugins_or_none(layout, release, tmp_path, wheels):
    bundle = tmp_path / "ab.neko-bundle"
    folders = [release("1.0.0", "a"), release("1.0.0", "b", requires=["dep"])]
    build_package(list(map(read_manifest, folders)), bundle, Bundle("ab", "ab", "", "1.0.0"))

    with pytest.raises(HostError, match="dep was not found"):
        await install_alone(layout, bundle, print)
    assert list(layout.installed.glob("*")) == []

    wheels.add("dep", "1.0")
    assert [each.plugin_id for each in await install_alone(layout, bundle, print)] == ["a", "b"]
    with pytest.raises(HostError, match="never replaces"):
        await install_alone(layout, bundle, print)
