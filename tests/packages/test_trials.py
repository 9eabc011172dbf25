"""What else happens around an upgrade: its rights, a reinstall, and commands during its trial."""

import asyncio

import pytest

from nekohost import Host, HostError
from nekohost.host.install.versions import Versions
from packages.samples import write_release
from support import eventually, write_files

BODY = """
@plugin_entry()
async def note(self):
    return (await self.store.get("note")).unwrap()

@lifecycle(id="startup")
async def begin(self):
    {}
"""
MIGRATE = 'await self.store.set("note", "new")'
WAIT = """(self.plugin_dir / "began").touch()
    while not (self.plugin_dir / "go").exists():
        await asyncio.sleep(0.01)"""
NETWORK = '[permissions.require]\n"system.network:connect" = {}'


@pytest.fixture
def release(tmp_path):
    def write(version, startup="pass", manifest="[permissions]"):
        parts = {"body": BODY.format(startup), "top": "import asyncio, os", "manifest": manifest}
        return write_release(tmp_path / version, "demo", version, **parts)

    return write


@pytest.fixture
async def host(layout, release):
    """It runs 1.0, which has no rights and has stored "old"."""
    async with Host(data=layout.root) as host:
        first = 'await self.store.set("note", await self.note() or "old")'
        await install(host, release("1.0", first))
        await host.start("demo")
        yield host


async def install(host, source):
    return await host.installer.install(source, print, accept_rights=True)


async def state_of(host):
    rights = sorted(map(str, host.plugins["demo"].rights.granted))
    return await host.call("demo", "version"), await host.call("demo", "note"), rights


async def begin_install(host, source):
    """Returns its task once the new version is waiting in its startup."""
    task = asyncio.create_task(install(host, source))
    await eventually((host.layout.installed / "demo/began").exists)
    return task


@pytest.mark.parametrize("is_running", [True, False])
async def test_a_reinstall_keeps_the_way_back(host, release, is_running):
    source = release("2.0", MIGRATE, NETWORK)
    await install(host, source)
    if not is_running:
        await host.stop("demo")
    await install(host, source)
    await host.allow("demo", "desktop")

    assert host.installer.previous_version(host.plugins["demo"]) == "1.0"
    await host.installer.roll_back("demo")
    await host.start("demo")
    assert await state_of(host) == ("1.0", "old", ["desktop"])


async def test_a_broken_reinstall_returns_to_the_one_that_worked(host, release):
    await install(host, release("2.0", MIGRATE, NETWORK))
    with pytest.raises(HostError, match="rolled back"):
        await install(host, release("2.0", "os._exit(3)", NETWORK))

    assert await state_of(host) == ("2.0", "new", ["network"])


async def test_an_upgrade_that_fails_takes_its_rights_along(host, release):
    stack = write_files(host.layout.installations / "previous", {"demo": "in the way"}) / "demo"
    with pytest.raises(HostError, match="could not be installed"):
        await install(host, release("2.0", manifest=NETWORK))
    assert host.plugins["demo"].rights.granted == set()

    stack.unlink()
    with pytest.raises(HostError, match="rolled back"):
        await install(host, release("2.0", "os._exit(3)", NETWORK))
    assert await state_of(host) == ("1.0", "old", [])


async def test_a_setting_that_is_saved_during_the_trial_outlasts_the_rollback(host, release):
    startup = f'await self.config.set("demo.own", 1)\n    {WAIT}\n    raise KeyError'
    installing = await begin_install(host, release("2.0", startup))
    plugin = host.plugins["demo"]

    await host.save_config(plugin, lambda config: config.update({"demo": {"chosen": 1}}))
    (plugin.folder / "go").touch()

    with pytest.raises(HostError, match="rolled back"):
        await installing
    assert plugin.config.effective()["demo"] == {"chosen": 1}


async def test_a_first_start_that_hangs_can_be_rolled_back(host, release):
    installing = await begin_install(host, release("2.0", WAIT, "timeout = 300\n[permissions]"))

    async with asyncio.timeout(30):
        await host.installer.roll_back("demo")

    with pytest.raises(HostError, match=r"2\.0 was replaced by 1\.0"):
        await installing
    assert await state_of(host) == ("1.0", "old", [])


@pytest.mark.parametrize("record", ["1", "[1]", "{"])
async def test_a_spoiled_list_of_shipped_files_stops_nothing(host, release, record):
    write_files(host.layout.installed / "demo", {".shipped-files.json": record})
    await install(host, release("2.0"))
    write_files(host.layout.installed / "demo", {".shipped-files.json": record})

    assert (await host.installer.uninstall("demo")).success


async def test_a_version_that_is_refused_a_right_stays_on_trial(host, release, tmp_path):
    await install(host, write_release(tmp_path / "other", "other"))
    await host.start("other")
    startup = f'{MIGRATE}\n    (await self.plugins.call_entry("other:version")).unwrap()'

    with pytest.raises(HostError, match=r'(?s)2\.0 is installed.*allow demo "?call=other'):
        await install(host, release("2.0", startup))
    assert not host.plugins["demo"].is_up
    assert Versions(host.layout, "demo").is_on_trial

    await host.allow("demo", "call=other")
    await host.start("demo")
    assert await state_of(host) == ("2.0", "new", ["call=other"])
    assert not Versions(host.layout, "demo").is_on_trial


async def test_a_version_cannot_excuse_its_own_failed_startup(host, release):
    lenient = 'startup_failure = "ignore"\n[permissions]'
    with pytest.raises(HostError, match="rolled back"):
        await install(host, release("2.0", f"{MIGRATE}\n    raise KeyError", lenient))

    assert await state_of(host) == ("1.0", "old", [])


async def test_crashes_after_an_upgrade_name_the_way_back(host, release):
    await install(host, release("2.0", "pass\n@plugin_entry()\nasync def end(self): os._exit(3)"))
    for _ in range(2):  # The first restart is immediate.
        with pytest.raises(HostError):
            await host.call("demo", "end")

    plugin = host.plugins["demo"]
    await eventually(lambda: plugin.problem and "nekohost rollback demo" in plugin.problem.message)
