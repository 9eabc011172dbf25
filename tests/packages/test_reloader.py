import asyncio
from contextlib import asynccontextmanager

import pytest

from nekohost import Host, HostError
from nekohost.host import Status
from nekohost.host.running.reloader import Reloader
from packages.samples import write_release
from support import write_files

WRITER = """
@lifecycle(id="startup")
async def begin(self):
    with (self.plugin_dir / "starts.txt").open("a") as starts:
        starts.write("x")
    for name in NAMES:
        (self.plugin_dir / name).write_text(f"# {time.time_ns()}")
"""


@pytest.fixture
def watching(tmp_path):
    @asynccontextmanager
    async def watching(*paths):
        async with Host(*paths, data=tmp_path / "data") as host:
            reloader = Reloader(host.layout, host.paths, host.plugins, host.lifecycle)
            task = asyncio.create_task(reloader.run())
            await asyncio.sleep(0)
            try:
                yield host
            finally:
                task.cancel()
                await asyncio.wait([task])
            assert task.cancelled()

    return watching


async def until_version(host, plugin_id, version):
    async with asyncio.timeout(30):
        while True:
            try:
                if await host.call(plugin_id, "version") == version:
                    return
            except HostError:
                pass
            await asyncio.sleep(0.01)


async def test_each_quick_edit_of_the_same_size_restarts_only_that_plugin(tmp_path, watching):
    folder, other = write_release(tmp_path / "a", "a"), write_release(tmp_path / "a_b", "a_b")
    async with watching(folder, other) as host:
        pid = host.plugins["a_b"].link.pid

        for version in ("1.0.1", "1.0.2", "1.0.3", "1.0.4", "1.0.5"):
            write_release(folder, "a", version)
            await until_version(host, "a", version)

        assert host.plugins["a_b"].link.pid == pid


async def test_saves_that_follow_each_start_at_once_are_all_loaded(tmp_path, watching):
    parts = {f"part{number}.py": "" for number in range(300)}  # They take a while to read.
    folder = write_files(write_release(tmp_path / "demo"), parts)
    async with watching(folder) as host:
        for number in range(1, 6):
            write_release(folder, version=f"1.0.{number}")
            async with asyncio.timeout(30):
                while await host.call("demo", "version") != f"1.0.{number}":
                    await asyncio.sleep(0.001)


async def test_a_burst_of_saves_ends_on_the_last(tmp_path, watching):
    folder = write_release(tmp_path / "demo", top="import time; time.sleep(0.1)")
    async with watching(folder) as host:
        for number in range(20):
            write_release(folder, version=f"1.0.{number}", top="import time; time.sleep(0.1)")
            await asyncio.sleep(0.04)

        await until_version(host, "demo", "1.0.19")


@pytest.mark.parametrize("file", ["__init__.py", "plugin.toml"])
async def test_a_plugin_that_failed_to_load_starts_when_it_is_fixed(tmp_path, watching, file):
    folder = write_release(tmp_path / "repository", files={file: "not ( valid"})
    async with watching(folder) as host:
        assert [plugin.status for plugin in host.plugins] == [Status.LOAD_FAILED]

        write_release(folder, version="2.0.0")

        await until_version(host, "demo", "2.0.0")


async def test_a_new_plugin_is_found_and_a_stopped_one_stays_stopped(tmp_path, watching):
    stopped = write_release(tmp_path / "all" / "stopped", "stopped")
    async with watching(tmp_path / "all") as host:
        await host.stop("stopped")

        write_release(stopped, "stopped", "2.0.0")
        write_release(tmp_path / "all" / "new", "new")

        await until_version(host, "new", "1.0.0")
        assert host.plugins["stopped"].status is Status.STOPPED


async def test_a_copied_plugin_starts_once_it_has_an_id_of_its_own(tmp_path, watching):
    write_release(tmp_path / "all" / "a")
    write_release(tmp_path / "all" / "copy")
    async with watching(tmp_path / "all") as host:
        write_release(tmp_path / "all" / "copy", "other")
        await until_version(host, "other", "1.0.0")


@pytest.mark.parametrize(
    ("top", "most_starts"),
    [
        ("NAMES = ['state.json', 'cache.toml', 'generated.py']", 2),
        ("NAMES = ['generated.py']\nfrom . import generated", 4),
    ],
)
async def test_a_plugin_that_writes_into_its_own_folder_does_not_loop(
    tmp_path, watching, top, most_starts
):
    parts = {"top": f"import time\n{top}", "body": WRITER}
    folder = write_files(write_release(tmp_path / "demo", **parts), {"generated.py": ""})
    clock = write_release(tmp_path / "clock", "clock", top="import time; time.sleep(0.6)")
    async with watching(folder, clock) as host:
        write_release(folder, version="2.0.0", **parts)
        await until_version(host, "demo", "2.0.0")

        # Each reload of the other plugin is time enough for a looping one to go round.
        for number in range(most_starts):
            write_release(clock, "clock", f"2.0.{number}", top="import time; time.sleep(0.6)")
            await until_version(host, "clock", f"2.0.{number}")

        assert len((folder / "starts.txt").read_text()) <= most_starts
