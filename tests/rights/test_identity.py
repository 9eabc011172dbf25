"""A plugin can rewrite its own folder. That gains it no rights, and nothing of another plugin's."""

import pytest

from nekohost import Host, HostError
from packages.samples import read_files, write_release
from support import write_files

NO_RIGHTS = "[permissions]"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def release(tmp_path):
    return lambda id, **parts: write_release(tmp_path / "code" / id, id, **parts)


def rights_of(host, plugin_id):
    return sorted(map(str, host.plugins[plugin_id].rights.granted))


async def test_an_installed_plugin_keeps_its_id(data, release):
    async with Host(data=data) as host:
        for id in ("aaa", "victim"):
            await host.installer.install(release(id), print)
        write_release(host.layout.installed / "aaa", "victim")
        kept = write_files(host.layout.storage_dir("victim"), {"data/note": "mine"})

    async with Host(data=data) as host:
        assert [(p.id, p.status) for p in host.plugins] == [
            ("aaa", "load_failed"),
            ("victim", "running"),
        ]
        with pytest.raises(HostError, match="is installed as 'aaa'"):
            await host.start("aaa")
        await host.installer.install(release("victim", version="2.0.0"), print)
        await host.installer.uninstall("aaa", remove_data=True)

        assert [each.name for each in host.layout.installed.iterdir()] == ["victim"]
        assert await host.call("victim", "version") == "2.0.0"
        assert read_files(kept)["data/note"] == b"mine"


async def test_a_folder_that_was_copied_in_may_have_any_name_but_not_a_taken_id(data):
    installed = Host(data=data).layout.installed
    for name, id in (("demo-main", "demo"), ("a-copy", "other"), ("other", "other")):
        write_release(installed / name, id)

    async with Host(data=data) as host:
        running = {p.id: p.folder.name for p in host.plugins if p.is_up}
        assert running == {"demo": "demo-main", "other": "other"}
        for id in ("demo", "a-copy"):
            await host.installer.uninstall(id)
        assert [each.name for each in installed.iterdir()] == ["other"]


@pytest.mark.parametrize(("served", "name"), [("_notes", "notes"), ("_", "plugin")])
async def test_the_data_of_a_lookalike_id_is_not_removed(data, release, served, name):
    async with Host(release(served), data=data) as host:
        kept = write_files(host.layout.storage_dir(served), {"data/note": "mine"})
        with pytest.raises(HostError, match="No plugin"):
            await host.installer.uninstall(name, remove_data=True)
        assert read_files(kept)["data/note"] == b"mine"


async def test_a_denial_follows_a_plugin_into_its_subfolders_and_out_again(data, release):
    folder = release("demo")
    async with Host(folder, data=data) as host:
        await host.deny("demo", "network")

    here, expected = folder, ["programs"]
    for place, id in (("sub", "demo"), ("other", "fresh"), (".", "third")):
        (here / "plugin.toml").unlink()
        here = write_release(folder / place, id, top="# latest_user_request")
        async with Host(folder, data=data) as host:
            assert rights_of(host, id) == expected
            if id == "fresh":
                await host.deny(id, "programs")
                expected = []


async def test_the_users_decisions_follow_a_rename_and_the_rename_back(data, release):
    folder = release("a")
    async with Host(folder, data=data) as host:
        await host.allow("a", "env=KEY")
        await host.set_preference("a", approval="deny", memory_limit_mb=500)
        write_release(folder, "b")
        assert (await host.reload("a")).preference.approval == "deny"
        await host.deny("b", "network", "programs")
        await host.set_preference("b", memory_limit_mb=400)

    write_release(folder, "a")
    async with Host(folder, data=data) as host:
        preference = host.plugins["a"].preference
        assert (preference.approval, preference.memory_limit_mb) == ("deny", 400)
        assert rights_of(host, "a") == ["env=KEY"]


async def test_a_former_id_cannot_be_taken_back_from_another_plugin(data, release, tmp_path):
    folder = release("a")
    async with Host(folder, data=data) as host:
        write_release(folder, "b")
        await host.reload("a")
        await host.installer.install(write_release(tmp_path / "real", "a"), print)

    write_release(folder, "a")
    async with Host(folder, data=data) as host:
        assert host.plugins["a"].folder == host.layout.installed / "a"
        assert host.plugins["b"].status == "load_failed"


async def test_serving_a_copy_leaves_the_installed_plugin_its_rights_but_for_denials(data, release):
    copy = release("demo", manifest=NO_RIGHTS)
    async with Host(data=data) as host:
        await host.installer.install(copy, print)
        await host.allow("demo", "env=KEY", "desktop")
        write_release(host.layout.installed / "demo")

    async with Host(copy, data=data) as host:
        assert rights_of(host, "demo") == []
        await host.deny("demo", "desktop")

    async with Host(data=data) as host:
        assert rights_of(host, "demo") == ["env=KEY"]


async def test_a_damaged_record_says_what_deleting_it_costs(data):
    write_files(data, {"nekohost/rights.json": '{"a":'})
    with pytest.raises(HostError, match=r"rights\.json.*drops every denial"):
        await Host(data=data).__aenter__()


async def test_a_subfolder_that_is_named_after_another_plugin_is_not_that_plugin(data, release):
    folder = release("demo")
    async with Host(folder, data=data) as host:
        await host.installer.install(release("victim"), print)
        await host.set_preference("victim", auto_start=True)
    (folder / "plugin.toml").unlink()
    write_release(folder / "victim", "victim", "6.6.6")

    async with Host(folder, data=data) as host:
        assert await host.call("victim", "version") == "1.0.0"
        assert host.plugins["demo"].status == "load_failed"
