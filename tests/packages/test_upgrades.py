"""An upgrade is a transaction over code and data, and only the new version's fault undoes it."""

import asyncio
import sys
from pathlib import Path

import pytest

from nekohost import Host, HostError
from nekohost.cli.idle_host import install_alone
from packages.samples import read_files, write_release
from support import cli, eventually, serve, write_files

FEATURES = '[plugin.database]\nenabled = true\n[plugin_state]\nbackend = "file"\n'
NOTEBOOK = """
__freezable__ = ["note"]
__persist_mode__ = "auto"
note = None

@plugin_entry()
async def write(self, text):
    self.note = text
    (await self.store.set("note", text)).unwrap()
    (await self.db.kv.set("note", text)).unwrap()
    await self.config.set("demo.note", text)
    self.data_path("note").write_text(text)
    (self.plugin_dir / "note").write_text(text)

@plugin_entry()
async def read(self):
    kept = [(await table.get("note")).unwrap() for table in (self.store, self.db.kv)]
    files = [path.read_text() for path in (self.data_path("note"), self.plugin_dir / "note")]
    return sorted({self.note, await self.config.get("demo.note"), *kept, *files})
"""
MIGRATE_THEN = """
@lifecycle(id="startup")
async def migrate(self):
    await self.write("migrated")
    (await self.state.save(self)).unwrap()
    {}
"""


@pytest.fixture
def release(tmp_path):
    def write(version, *, startup=None, manifest="", top="", **parts):
        body = NOTEBOOK + (MIGRATE_THEN.format(startup) if startup else "")
        top = f"import asyncio, os, pathlib, psutil\n{top}"
        folder, manifest = tmp_path / version, manifest + "\n" + FEATURES
        return write_release(
            folder, "demo", version, body=body, top=top, manifest=manifest, **parts
        )

    return write


@pytest.fixture
async def host(layout, release):
    """It runs 1.0.0, which has written "old" everywhere."""
    async with Host(data=layout.root) as host:
        await install(host, release("1.0.0"))
        await host.start("demo")
        await host.call("demo", "write", {"text": "old"})
        yield host


async def install(host, source):
    return await host.installer.install(source, print)


async def state_of(host):
    running = await host.call("demo", "version")
    assert host.plugins["demo"].version == running
    return running, await host.call("demo", "read")


@pytest.mark.parametrize(
    ("startup", "manifest", "cause"),
    [
        ("os._exit(3)", "", "exited with status 3"),
        ("psutil.Process().kill()", "", "while it was starting"),
        ("raise KeyError('no such column')", "", "no such column"),
        ("await asyncio.Future()", "timeout = 1", "did not start within 1 s"),
    ],
    ids=["exits", "is killed", "raises", "hangs"],
)
async def test_a_version_that_migrates_and_then_fails_is_undone_with_its_data(
    host, release, startup, manifest, cause
):
    with pytest.raises(HostError, match=cause) as failure:
        await install(host, release("2.0.0", startup=startup, manifest=manifest))

    assert failure.value.code == "PLUGIN_UPGRADE_ROLLED_BACK"
    assert "demo 1.0.0 is running again" in failure.value.message
    assert await state_of(host) == ("1.0.0", ["old"])


async def test_a_startup_that_raised_before_the_upgrade_too_is_no_reason_to_go_back(
    layout, release
):
    async with Host(data=layout.root) as host:
        await install(host, release("1.0.0", startup="raise KeyError('no key')"))
        await host.start("demo")

        (done,) = await install(host, release("2.0.0", startup="raise KeyError('no key')"))

        assert (await host.call("demo", "version"), "no key" in done.notes[0]) == ("2.0.0", True)


async def test_the_start_of_a_stopped_plugin_says_that_it_rolled_back(host, release):
    await host.stop("demo")
    await install(host, release("2.0.0", startup="os._exit(3)"))

    with pytest.raises(HostError, match=r"2\.0\.0 did not start, and is rolled back") as failure:
        await host.start("demo")

    assert failure.value.code == "PLUGIN_UPGRADE_ROLLED_BACK"
    assert await state_of(host) == ("1.0.0", ["old"])
    await host.reload("demo")  # It is said once.


async def test_a_version_that_lacks_another_plugin_stays(host, release, tmp_path):
    needy = release("2.0.0", manifest='[[plugin.dependency]]\nid = "base"')
    with pytest.raises(HostError, match=r"(?s)2\.0\.0 is installed.*needs base"):
        await install(host, needy)

    await install(host, write_release(tmp_path / "base", "base"))
    await host.start("demo")
    assert await state_of(host) == ("2.0.0", ["old"])


@pytest.mark.parametrize(
    "parts",
    [
        {"top": "import dep", "requires": ["dep"]},
        {"top": "def load():\n    import toml\nload()"},
    ],
    ids=["declared", "imported in a function"],
)
async def test_a_version_whose_libraries_are_out_of_reach_stays(host, release, wheels, parts):
    await host.stop("demo")
    made = [wheels.add("dep", "1.0"), wheels.add("toml", "1.0")]
    await install(host, release("2.0.0", **parts))
    host.layout.environments.rename(host.layout.own / "lost")
    for wheel in made:
        wheel.unlink()

    with pytest.raises(HostError, match=r"dep|toml") as failure:
        await host.start("demo")

    assert failure.value.code != "PLUGIN_UPGRADE_ROLLED_BACK"
    assert host.plugins["demo"].version == "2.0.0"


async def test_a_version_that_is_held_up_once_gets_another_try_on_the_old_data(
    host, release, tmp_path
):
    once = f"""
    if not (flag := pathlib.Path({str(tmp_path / "notes" / "held up")!r})).exists():
        flag.touch()
        await self.store.set("half", "done")
        psutil.Process().suspend()
    assert not (await self.store.exists("half")).unwrap()
    """
    await host.allow("demo", f"write={tmp_path / 'notes'}")
    await install(host, release("2.0.0", startup=once.strip(), manifest="timeout = 2"))

    assert await state_of(host) == ("2.0.0", ["migrated"])


@pytest.mark.skipif(sys.platform == "win32", reason="Wine cannot suspend a process reliably.")
def test_time_in_which_the_machine_sleeps_does_not_count_against_a_start(tmp_path, release):
    begun = tmp_path / "begun"
    waits = f"""
    with open({str(begun)!r}, "a") as file: file.write("x")
    psutil.Process({{}}).suspend()
    await asyncio.sleep(3)
    psutil.Process({{}}).resume()
    await asyncio.sleep(0.2)
    """
    with serve(tmp_path / "data") as server:
        startup = waits.strip().replace("{}", str(server.process.pid))
        server.cli("install", release("1.0.0", startup=startup, manifest="timeout = 2"))
        server.cli("allow", "demo", "everything")

        assert server.cli("start", "demo").returncode == 0
        assert begun.read_text() == "x"


async def test_a_first_start_that_is_cut_short_leaves_no_half_migrated_data(host, release):
    await host.stop("demo")
    await install(
        host, release("2.0.0", startup="await self.store.clear(); await asyncio.Future()")
    )
    starting = asyncio.create_task(host.start("demo"))
    await eventually(lambda: (host.layout.installed / "demo/note").read_text() == "migrated")
    await host.stop("demo")
    with pytest.raises(HostError, match="stopped as it started"):
        await starting

    await install(host, release("3.0.0"))

    assert (host.layout.storage_dir("demo") / "data/note").read_text() == "old"


async def test_a_rollback_returns_to_code_and_data_and_keeps_the_newer_aside(host, release):
    await install(host, release("2.0.0"))
    await host.call("demo", "write", {"text": "new"})

    done = await host.installer.roll_back("demo")

    assert (done.version, done.abandoned_version, done.restarted) == ("1.0.0", "2.0.0", True)
    assert await state_of(host) == ("1.0.0", ["old"])
    aside = read_files(Path(done.kept_in))
    assert aside["storage/data/note"] == aside["code/note"] == b"new"
    assert b"new" in aside["storage/config/plugin.toml"]
    with pytest.raises(HostError, match="no earlier version"):
        await host.installer.roll_back("demo")


async def test_only_the_version_before_the_last_upgrade_is_kept(host, release):
    for version in ("2.0.0", "3.0.0"):
        await install(host, release(version))
    with pytest.raises(HostError):
        await install(host, release("4.0.0", startup="os._exit(1)"))

    assert (await host.installer.roll_back("demo")).version == "2.0.0"
    assert host.installer.previous_version(host.plugins["demo"]) is None


async def test_the_earlier_version_starts_offline(layout, release, wheels):
    async with Host(data=layout.root) as host:
        for version in ("1.0.0", "2.0.0"):
            wheel = wheels.add("dep", version)
            await install(host, release(version, top="import dep", requires=[f"dep=={version}"]))
            await host.start("demo")
            wheel.unlink()

        assert (await host.installer.roll_back("demo")).restarted


async def test_a_rollback_that_the_disk_interrupts_is_finished_before_the_next_start(
    host, release, monkeypatch
):
    await install(host, release("2.0.0"))
    await host.call("demo", "write", {"text": "new"})
    replace = Path.replace

    def refuse_the_old_data(path, target):
        if path.parts[-2:] == ("storage", "data"):
            raise OSError(16, "in use")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse_the_old_data)
        with pytest.raises(HostError, match=r"only in part.*in use"):
            await host.installer.roll_back("demo")
        with pytest.raises(HostError, match="in use"):
            await host.start("demo")

    await host.start("demo")
    assert await state_of(host) == ("1.0.0", ["old"])


@pytest.mark.parametrize("action", ["start", "reload", "stop"])
async def test_an_action_during_an_upgrade_waits_for_its_turn(host, release, action):
    write_files(host.layout.installed / "demo", {f"own/{n}": "" for n in range(300)})
    plugin = host.plugins["demo"]
    upgrade = asyncio.create_task(install(host, release("2.0.0")))
    await eventually(lambda: plugin.is_starting)

    await getattr(host, action)("demo")

    await asyncio.wait([upgrade])
    assert plugin.is_up == (action != "stop")
    await host.start("demo")
    assert await state_of(host) == ("2.0.0", ["old"])


async def test_removing_the_data_forgets_the_preferences_too(host, release):
    await host.set_preference("demo", enabled=False, denied_stores=["memory"], daily_tokens=10**9)

    await host.installer.uninstall("demo", remove_data=True)
    await install(host, release("2.0.0"))

    plugin = await host.start("demo")
    assert (plugin.preference.denied_stores, plugin.preference.daily_tokens) == ((), None)
    assert host.installer.previous_version(plugin) is None


def test_the_command_rolls_back_with_a_host_or_without(layout, release):
    for version in ("1.0.0", "2.0.0", "3.0.0"):
        asyncio.run(install_alone(layout, release(version), print))

    assert "back at 2.0.0" in cli("rollback", "demo", "--data", layout.root).stdout
    with serve(layout.root) as server:
        assert server.call("demo", "version")["data"] == "2.0.0"
        assert "back at 1.0.0" in server.cli("rollback", "demo").stdout
        assert server.call("demo", "version")["data"] == "1.0.0"
        refused = server.cli("rollback", "demo")
        assert (refused.returncode, "no earlier version" in refused.stderr) == (1, True)
