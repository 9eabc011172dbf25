"""Random operations on one plugin, several at once, against a model of what must then be true."""

import asyncio
import itertools
import os
import random
from contextlib import closing, suppress
from pathlib import Path

import pytest

from nekohost import Host, HostError
from nekohost.host.packages.installer import Installer
from packages.samples import write_release
from plugin.sdk.plugin.store import KeyValueTable

SEEDS, STEPS = (range(40), 100) if os.environ.get("NEKOHOST_LONG_TESTS") else (range(3), 40)
WEIGHTS = {
    "start": 5,
    "stop": 2,
    "reload": 2,
    "upgrade": 4,
    "upgrade_to_a_broken_version": 2,
    "roll_back": 2,
    "uninstall": 0.5,
    "crash": 1,
    "write": 8,
}

ENTRIES = """
@plugin_entry()
async def write(self, key):
    (await self.store.set(key, True)).unwrap()
    (self.plugin_dir / "written").mkdir(exist_ok=True)
    (self.plugin_dir / "written" / key).touch()
    return (await self.version()).unwrap()

@plugin_entry()
async def keys(self):
    files = {path.name for path in self.plugin_dir.glob("written/*")}
    return list(files.intersection((await self.store.keys()).unwrap()))

@plugin_entry()
async def crash(self):
    os._exit(1)
"""
DESTROYS_THE_STORE = """
@lifecycle(id="startup")
async def migrate(self):
    await self.store.clear()
    os._exit(1)
"""


class Model:
    """Each operation is done for real, and notes what the host has acknowledged."""

    def __init__(self, host, folder):
        self.host, self.installer, self.folder = host, Installer(host), folder
        self.numbers = itertools.count(1)
        self.written = {}
        """The version that acknowledged each key."""
        self.abandoned = {}
        """Where the user's rollback has kept each version."""

    async def start(self):
        await self.host.start("demo")

    async def stop(self):
        await self.host.stop("demo")

    async def reload(self):
        await self.host.reload("demo")

    async def upgrade(self, startup=""):
        version = f"{next(self.numbers)}.0"
        parts = {"top": "import os", "body": ENTRIES + startup}
        await self.installer.install(
            write_release(self.folder / version, version=version, **parts), lambda line: None
        )

    async def upgrade_to_a_broken_version(self):
        await self.upgrade(DESTROYS_THE_STORE)

    async def roll_back(self):
        with suppress(HostError):
            await self.installer.roll_back("demo")
        # Read from the disk, since a rollback that is done can still fail to restart the plugin.
        for kept in (self.host.layout.storage_dir("demo") / "rolled-back").glob("[0-9]*"):
            self.abandoned[kept.name.partition("-")[0]] = kept

    async def uninstall(self):
        await self.installer.uninstall("demo")

    async def crash(self):
        await self.host.call("demo", "crash")

    async def write(self):
        key = f"key{next(self.numbers)}"
        self.written[key] = await self.host.call("demo", "write", {"key": key})

    async def perform(self, name, delay):
        await asyncio.sleep(delay)
        with suppress(HostError):  # A refusal is fine. The checks are of what it leaves.
            await getattr(self, name)()

    async def settled_plugin(self):
        plugin = self.host.plugins.get("demo")
        while plugin and (plugin.is_starting or "restarts in" in str(plugin.problem)):
            await asyncio.sleep(0.005)
        return plugin

    async def check_data(self):
        live = set(await self.host.call("demo", "keys"))
        for key, version in self.written.items():
            kept = self.abandoned.get(version)
            assert key in (keys_in(kept) if kept else live), f"{key} of {version} is missing"


def keys_in(kept: Path):
    with closing(KeyValueTable(kept / "storage/data/store.db", "kv_store")) as table:
        return {path.name for path in kept.glob("code/written/*")} & table.dump().keys()


def choose_step(chance, is_installed):
    """A broken version never comes first: with nothing to go back to, nothing can undo it."""
    names = chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=chance.randint(1, 4))
    if not is_installed or "uninstall" in names:
        names = [name.removesuffix("_to_a_broken_version") for name in names]
    return [(name, chance.choice([0, 0, 0.002, 0.01, 0.03])) for name in names]


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_interleaving_runs_the_wrong_code_revives_a_plugin_or_loses_a_write(
    tmp_path, seed
):
    chance, was_up, times_up = random.Random(seed), False, 0
    async with Host(data=tmp_path / "data") as host:
        model = Model(host, tmp_path)
        for number in range(STEPS):
            step = choose_step(chance, host.plugins.get("demo") is not None)
            print(number, step)
            was_stopped = not (plugin := host.plugins.get("demo")) or plugin.status == "stopped"
            await asyncio.gather(*itertools.starmap(model.perform, step))

            plugin, names = await model.settled_plugin(), {name for name, _ in step}
            starts, stops = names & {"start", "reload"}, names & {"stop", "uninstall"}
            if plugin and not starts and (was_stopped or stops):
                assert plugin.status == "stopped"
            if was_up and not stops and "crash" not in names:
                assert plugin.is_up
            if was_up := bool(plugin and plugin.is_up):
                times_up += 1
                assert await host.call("demo", "version") == plugin.manifest.plugin.version
                await model.check_data()

    assert times_up and model.written, "This seed tests nothing."
