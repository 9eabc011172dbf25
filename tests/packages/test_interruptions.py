"""Installs that are killed, or that meet another."""

import asyncio
import itertools
import os
import random
import shutil
import signal
import sys

import pytest

from nekohost import Host
from nekohost.cli.idle_host import install_alone
from nekohost.host.install.versions import Versions, version_in
from nekohost.support.layout import Layout
from packages.samples import read_files, write_release
from support import write_files

forks = pytest.mark.skipif(sys.platform == "win32", reason="The process to be killed is forked.")
FILE_EVENTS = ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir")
OWN = {"own/file": b"written by the plugin"}


@pytest.fixture
def releases(tmp_path):
    return [
        write_release(tmp_path / version, version=version, files={f"only/{version}.txt": version})
        for version in ("1.0.0", "2.0.0")
    ]


def install(layout, source):
    asyncio.run(install_alone(layout, source, print))


def is_killed_at(step, work):
    """Runs `work` in a child process that is killed just before its `step`th file operation."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    steps = itertools.count()

    def count(event, _):
        if event in FILE_EVENTS and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def after_each_kill(start, tmp_path, work):
    """Yields the data folder as `work` leaves it, for a kill at each of its steps in turn."""
    for step in itertools.count():
        layout = Layout(shutil.copytree(start.root, tmp_path / f"killed-{step}"))
        killed = is_killed_at(step, lambda layout=layout: work(layout))
        yield layout
        if not killed:
            return


def installed_files(layout):
    Versions(layout, "demo").recover()
    files = read_files(layout.installed / "demo")
    if files:  # Each release is in a folder that is named after its version.
        assert Versions(layout, "demo").origin.source.endswith(
            version_in(layout.installed / "demo")
        )
    return {name: content for name, content in files.items() if not name.startswith(".")}


@pytest.fixture
def start(tmp_path, releases):
    layout = Layout(tmp_path / "start")
    install(layout, releases[0])
    write_files(layout.installed / "demo", OWN)
    return layout


@forks
def test_a_killed_upgrade_leaves_wholly_old_or_wholly_new(start, tmp_path, releases):
    wholes = [read_files(release) | OWN for release in releases]
    chance, outcomes = random.Random(12), []

    for layout in after_each_kill(start, tmp_path, lambda layout: install(layout, releases[1])):
        was_between = not (layout.installed / "demo").exists()
        outcomes.append("between" if was_between else wholes.index(installed_files(layout)))
        if was_between:
            assert asyncio.run(version_served(layout)) == "1.0.0"
        if was_between or chance.random() < 0.2:
            install(layout, releases[1])
            assert installed_files(layout) == wholes[1]
            assert list(layout.installations.glob(".scratch-*")) == []

    assert [outcome for outcome, _ in itertools.groupby(outcomes)] == [0, "between", 1]


@forks
def test_a_killed_rollback_leaves_code_and_data_of_one_version_and_loses_neither(
    start, tmp_path, releases
):
    def data_of(version):
        return {"data/notes": version, "config/plugin.toml": b"# " + version}

    write_files(start.storage_dir("demo"), data_of(b"old"))
    install(start, releases[1])
    write_files(start.storage_dir("demo"), data_of(b"new"))
    wholes, outcomes = [read_files(release) | OWN for release in releases], set()

    for layout in after_each_kill(start, tmp_path, lambda it: Versions(it, "demo").roll_back("2")):
        is_back = wholes.index(installed_files(layout)) == 0
        storage = layout.storage_dir("demo")
        newer = next(storage.glob("rolled-back/*/storage")) if is_back else storage
        assert read_files(newer) == data_of(b"new")
        assert not is_back or read_files(storage).items() >= data_of(b"old").items()
        outcomes.add(is_back)

    assert outcomes == {False, True}


@forks
def test_a_killed_uninstall_loses_none_of_the_plugins_files(start, tmp_path, releases):
    whole = read_files(releases[0]) | OWN

    def uninstall(layout):
        Versions(layout, "demo").remove(layout.installed / "demo", keep_own=True)

    for layout in after_each_kill(start, tmp_path, uninstall):
        assert installed_files(layout) in (whole, {})
        install(layout, releases[0])
        assert installed_files(layout) == whole


async def test_simultaneous_installs_take_turns(tmp_path, releases):
    layout = Layout(tmp_path / "data")

    done = await asyncio.gather(*(install_alone(layout, each, print) for each in releases))

    assert [each.action for (each,) in done].count("install") == 1
    assert installed_files(layout) in map(read_files, releases)


async def version_served(layout):
    async with Host(data=layout.root) as host:
        return await host.call("demo", "version")
