"""Requests that come at an awkward moment are kept or refused, and never half done."""

import asyncio
import itertools
import shutil
import sqlite3
from contextlib import closing

import pytest

from nekohost import Host, HostError
from nekohost.host import Status
from nekohost.host.plugins.status import TRANSITIONS
from support import eventually, serve, write_files, write_plugin

PID = "@plugin_entry()\nasync def pid(self): return os.getpid()"


async def test_taking_another_plugins_id_is_refused_naming_both(plugins, open_host):
    folders = [plugins(id, PID) for id in ("a", "b")]
    host = await open_host()
    pids = [await host.call(id, "pid") for id in ("a", "b")]
    manifest = folders[0] / "plugin.toml"
    manifest.write_text(manifest.read_text().replace('id = "a"', 'id = "b"'))

    with pytest.raises(HostError) as refusal:
        await host.reload("a")

    assert all(str(folder) in refusal.value.message for folder in folders)
    assert [await host.call(id, "pid") for id in ("a", "b")] == pids


async def test_names_that_are_set_during_a_start_reach_it(tmp_path):
    loading, go_on = tmp_path / "demo" / "loading", tmp_path / "demo" / "go on"
    module = f"""
    open({str(loading)!r}, "w").close()
    while not os.path.exists({str(go_on)!r}):
        time.sleep(0.01)
    """
    body = """
    @lifecycle(id="startup")
    async def begin(self): self.seen = self.ctx.names.character

    @plugin_entry()
    async def name(self): return self.seen
    """
    async with Host(data=tmp_path / "data") as host:
        host.add_paths(write_plugin(tmp_path, body, module=module))
        await eventually(loading.exists)
        host.conversation.set_names(user="Ada", character="Mio")
        go_on.touch()

        assert await host.call("demo", "name") == "Mio"


async def test_a_closed_host_starts_and_saves_nothing(plugins, open_host, tmp_path):
    folder = plugins("demo")
    host = await open_host()
    await host.close()

    for attempt in (
        host.start_wanted,
        lambda: host.add_paths(folder),
        lambda: host.set_locale("ja"),
        lambda: host.start("demo"),
        lambda: host.set_preference("demo", enabled=False),
        lambda: host.update_config("demo", {"a": {"b": 1}}),
        lambda: host.installer.install(write_plugin(tmp_path, id="other"), print),
        lambda: host.installer.uninstall("demo", remove_data=True),
    ):
        with pytest.raises(HostError, match="not open"):
            await attempt()
    assert host.plugins["demo"].status == "stopped"


async def test_a_misspelt_preference_is_refused(plugins, open_host):
    plugins("demo")
    host = await open_host()

    with pytest.raises(HostError, match=r"'denied_store' is no preference.*denied_stores"):
        await host.set_preference("demo", denied_store=["memory"])


async def test_preferences_that_were_saved_before_the_host_opened_are_kept(plugins, tmp_path):
    paths = [plugins("a").parent, plugins("b").parent]
    later = Host(*paths, data=tmp_path / "data")
    async with Host(*paths, data=tmp_path / "data") as host:
        await host.set_preference("a", enabled=False)

    async with later:
        assert later.plugins["a"].status == "stopped"


async def test_a_worker_that_cannot_be_connected_to_fails_its_start(
    plugins, open_host, monkeypatch
):
    plugins("demo", PID)
    host = await open_host()

    async def refuse(*_, **__):
        raise OSError(24, "Too many open files")

    with monkeypatch.context() as patch:
        patch.setattr(asyncio.get_running_loop(), "create_connection", refuse)
        with pytest.raises(HostError, match="Too many open files"):
            await host.reload("demo")

    await host.start("demo")


async def test_every_change_of_status_is_in_the_table_and_no_other_is_allowed(plugins, open_host):
    plugins("demo", "@plugin_entry()\nasync def die(self): os._exit(1)")
    host = await open_host()
    plugin, seen = host.plugins["demo"], [Status.RUNNING]
    with host.signals.plugin_changed.connected(lambda each: seen.append(each.status)):
        with pytest.raises(HostError):
            await host.call("demo", "die")
        await host.reload("demo")
        await host.stop("demo")

    changes = [(old, new) for old, new in itertools.pairwise(seen) if old is not new]
    assert [new for _, new in changes] == ["starting", "running", "stopping", "stopped"]
    assert all(new in TRANSITIONS[old] for old, new in changes)
    with pytest.raises(RuntimeError, match="from stopped to running"):
        plugin.set_status(Status.RUNNING)


def test_a_stop_that_cannot_be_remembered_still_says_that_it_stopped(tmp_path):
    with serve(tmp_path / "data", write_plugin(tmp_path)) as server:
        server.plugin("demo")
        write_files(server.data / "nekohost/preferences.json", {"in the way": ""})

        reply = server.http.post("/plugin/demo/stop")

        assert (reply.status_code, server.plugin("demo")["status"]) == (200, "stopped")
        assert "is stopped. But that is not remembered" in reply.json()["message"]


async def test_the_store_of_a_plugin_that_died_as_it_started_is_whole_in_one_file(
    plugins, open_host, tmp_path
):
    body = """
    @lifecycle(id="startup")
    async def begin(self):
        await self.store.set("key", 1)
        os._exit(1)
    """
    plugins("demo", body, manifest="[plugin.store]\nenabled = true")
    host = await open_host()

    copy = shutil.copy(host.plugins["demo"].storage_dir / "data/store.db", tmp_path)
    with closing(sqlite3.connect(copy)) as store:
        assert store.execute("SELECT key FROM kv_store").fetchall() == [("key",)]


async def test_an_added_plugin_starts_or_not_as_its_saved_config_says(plugins, tmp_path):
    configs = {"on": "", "off": "[plugin_runtime]\nauto_start = false", "broken": "["}
    for id, config in configs.items():
        folder = plugins(id, PID)
        write_files(tmp_path / "data/plugins" / id, {"config/plugin.toml": config})

    async with Host(data=tmp_path / "data") as host:
        host.add_paths(folder.parent)
        host.start_wanted()
        assert await host.call("on", "pid")
        await host.ready()
        assert [host.plugins[id].status for id in configs] == ["running", "stopped", "load_failed"]
