import itertools
import random
import shutil
import sqlite3
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from nekohost.testing import Harness
from support import cli, is_alive, serve, serving_over_http, wait_for, write_plugin

STORAGE = "[plugin.store]\nenabled = true\n[plugin.database]\nenabled = true"
WRITER = """
@plugin_entry()
async def store_write(self, n, size=2000):
    unwrap(await self.store.set(f"key{n}", "x" * size))

@plugin_entry()
async def db_write(self, n, size=2000):
    async with unwrap(await self.db.session()) as session:
        await session.execute("CREATE TABLE IF NOT EXISTS rows (n INTEGER PRIMARY KEY, text)")
        await session.execute("INSERT INTO rows VALUES (?, ?)", (n, "x" * size))
        await session.commit()

@plugin_entry()
async def config_write(self, n, size=2000):
    await self.config.update({"written": {"n": n, "text": "x" * size}})
"""
KINDS = ("store", "db", "config", "install")


class Writes:
    """Numbered writes of each kind, and which of them were acknowledged."""

    def __init__(self, folder):
        self.acknowledged = {kind: [] for kind in KINDS}
        self._numbers = itertools.count(1)
        self._folder = folder

    def once(self, server, kind):
        n = next(self._numbers)
        if kind == "install":
            files = {f"part{part}.txt": str(n) for part in range(5)}
            source = write_plugin(
                self._folder, id="upgraded", manifest=f'version = "{n}.0.0"', files=files
            )
            done = server.http.post("/api/packages/install", params={"path": source}).is_success
        else:
            done = server.call("demo", f"{kind}_write", n=n)["success"]
        if done:
            self.acknowledged[kind].append(n)

    def keep_writing(self, server, kind, stop):
        with suppress(httpx.TransportError):
            while not stop:
                self.once(server, kind)

    def verify(self, data):
        storage = data / "plugins" / "demo"
        for kind, file, query in [
            ("store", "store.db", "SELECT substr(key, 4) + 0 FROM kv_store"),
            ("db", "plugin.db", "SELECT n FROM rows"),
        ]:
            with closing(sqlite3.connect(storage / "data" / file, timeout=30)) as database:
                assert database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
                assert set(self.acknowledged[kind]) <= {n for (n,) in database.execute(query)}
        config = tomllib.loads((storage / "config" / "plugin.toml").read_text())
        assert config["written"]["n"] >= self.acknowledged["config"][-1]
        code = data / ".neko-plugin-installations" / "plugins" / "upgraded"
        version = tomllib.loads((code / "plugin.toml").read_text())["plugin"]["version"].split(".")[
            0
        ]
        assert int(version) >= self.acknowledged["install"][-1]
        assert [part.read_text() for part in code.glob("part*.txt")] == [version] * 5


def test_every_acknowledged_write_survives_kills_of_the_worker_and_the_host(tmp_path, long_run):
    hosts, worker_kills = (125, 3) if long_run else (3, 2)
    chance, writes = random.Random(1), Writes(tmp_path)
    data, folder = tmp_path / "data", write_plugin(tmp_path, WRITER, manifest=STORAGE)
    for life in range(hosts + 1):
        with serve(data, folder) as server, ThreadPoolExecutor(len(KINDS)) as pool:
            assert server.plugin("demo")["status"] == "running"
            for kind in KINDS if life == 0 else ():
                writes.once(server, kind)
            writes.verify(data)
            if life == hosts:
                break
            stop = []
            writers = [pool.submit(writes.keep_writing, server, kind, stop) for kind in KINDS]
            try:
                wait_for(lambda: min(map(len, writes.acknowledged.values())) > 1)
                for _ in range(worker_kills):
                    pid = wait_for(lambda server=server: server.plugin("demo")["pid"])
                    time.sleep(chance.uniform(0, 0.1))
                    psutil.Process(pid).kill()
                    wait_for(
                        lambda server=server, pid=pid: (
                            server.plugin("demo")["pid"] not in (None, pid)
                        )
                    )
                pid = server.plugin("demo")["pid"]
                time.sleep(chance.uniform(0, 0.1))
                server.process.kill()
            finally:
                stop.append(True)
            for writer in writers:
                writer.result()
            wait_for(lambda pid=pid: not is_alive(pid))
    counts = {kind: len(numbers) for kind, numbers in writes.acknowledged.items()}
    print(f"{hosts * (worker_kills + 1)} kills; acknowledged writes, all kept: {counts}")


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the size of another process's files")
def test_a_disk_that_takes_no_more_gives_clear_errors_and_keeps_the_old_data(tmp_path):
    data, writes = tmp_path / "data", Writes(tmp_path)
    with serve(data, write_plugin(tmp_path, WRITER, manifest=STORAGE)) as server:
        for kind in KINDS:
            writes.once(server, kind)
        processes = [
            psutil.Process(pid) for pid in (server.process.pid, server.plugin("demo")["pid"])
        ]
        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (100_000, psutil.RLIM_INFINITY))
        for kind, cause in {
            "store": "store.db cannot be used",
            "db": "disk I/O error",
            "config": "plugin.toml cannot be written: File too large",
        }.items():
            assert (
                cause
                in server.call("demo", f"{kind}_write", n=99, size=200_000)["error"]["message"]
            )
        large = write_plugin(
            tmp_path / "v2",
            id="upgraded",
            manifest='version = "99.0.0"',
            files={"big": bytes(200_000)},
        )
        assert (
            "File too large"
            in server.http.post("/api/packages/install", params={"path": large}).json()["detail"]
        )
        writes.verify(data)
        assert not list(data.rglob("*.tmp"))

        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        assert all(server.call("demo", f"{kind}_write", n=99)["success"] for kind in KINDS[:3])


def test_a_storage_folder_that_cannot_be_written_is_named_in_the_reply_and_the_log(load):
    plugin = load(WRITER, manifest=STORAGE)
    shutil.rmtree(plugin.storage_dir)
    plugin.storage_dir.write_text("A file in its place stops even the superuser.")
    for kind in KINDS[:3]:
        assert plugin.storage_dir.name in plugin.run(f"{kind}_write", n=1).error.message
    assert any(line.startswith("The config was not saved") for line in plugin.logs)


FILLER = """
@plugin_entry()
async def fill(self, elsewhere):
    self.own = PluginStore(plugin_id="demo", plugin_dir=elsewhere, enabled=True)
    for store in (self.store, self.db.kv, self.own):
        unwrap(await store.set("kept", 1))
    self.session = unwrap(await self.db.session())
    await self.session.execute("CREATE TABLE rows AS SELECT 1 AS n UNION SELECT 2 UNION SELECT 3")
    self.unread = await self.session.execute("SELECT n FROM rows")
    await self.session.execute("INSERT INTO rows VALUES (4)")
    return os.getpid()
"""


def count_in_copy(path, table, tmp_path):
    """Read a copy of the one file, as someone who backs it up would."""
    with closing(sqlite3.connect(shutil.copy(path, tmp_path / "copy.db"))) as copy:
        return copy.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.mark.parametrize("mishap", ["none", "crash", "hang"])
def test_after_a_stop_each_database_is_whole_in_its_one_file(scripted, tmp_path, mishap):
    hang = '@lifecycle(id="shutdown")\nasync def hang(self): time.sleep(60)'
    sdk = scripted(FILLER + hang * (mishap == "hang"), manifest=STORAGE)
    data = sdk.plugin.storage_dir / "data"
    elsewhere = data / "more" if mishap == "crash" else sdk.plugin.storage_dir / "cache"
    pid = sdk.plugin.call("fill", elsewhere=str(elsewhere))
    if mishap == "crash":
        psutil.Process(pid).kill()
        wait_for(lambda: not (run := sdk.run("os.getpid()")).error and run.data()["value"] != pid)
    sdk.plugin.stop()
    assert count_in_copy(data / "store.db", "kv_store", tmp_path) == 1
    assert count_in_copy(elsewhere / "store.db", "kv_store", tmp_path) == 1
    assert count_in_copy(data / "plugin.db", "_plugin_kv_store", tmp_path) == 1
    assert count_in_copy(data / "plugin.db", "rows", tmp_path) == 3
    left = {path.name for path in (*data.rglob("*-wal"), *elsewhere.glob("*-wal"))}
    assert left <= ({"plugin.db-wal"} if mishap == "hang" else set())


def test_the_chats_history_is_whole_in_its_one_file_even_after_an_earlier_kill(
    tmp_path, shared_provider
):
    data = tmp_path / "data"
    with serve(data, env=shared_provider.environ) as server:
        server.http.post("/api/chat", json={"text": "hello"}).raise_for_status()
        server.process.kill()
    # In this process, since on Windows ending another one is a kill and no orderly stop.
    with Harness(data) as harness, serving_over_http(harness):
        pass
    assert count_in_copy(data / "nekohost" / "chat.db", "items", tmp_path) == 2
    assert not list(data.rglob("*-wal"))


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the size of another process's files")
def test_the_chat_advises_moving_its_history_away_only_if_it_is_damaged(tmp_path, shared_provider):
    data = tmp_path / "data"

    def say():
        return server.http.post("/api/chat", json={"text": "hello"}).json()

    with serve(data, env=shared_provider.environ) as server:
        say()
        host = psutil.Process(server.process.pid)
        host.rlimit(psutil.RLIMIT_FSIZE, (1000, psutil.RLIM_INFINITY))
        refusal = say()["detail"]
        assert "intact" in refusal and "Move it away" not in refusal
        assert len(server.http.get("/api/chat/history").json()["items"]) == 2
        host.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        assert say() == {"reply": "ok"}
    (data / "nekohost" / "chat.db").write_bytes(b"no database" * 100)
    with serve(data, env=shared_provider.environ) as server:
        assert "Move it away" in say()["detail"]
        (data / "nekohost" / "chat.db").unlink()
        assert say() == {"reply": "ok"}


def test_a_damaged_lock_is_mended_and_still_keeps_a_second_host_out(tmp_path):
    data, folder = tmp_path / "data", write_plugin(tmp_path)
    lock = data / "nekohost" / "lock"
    lock.mkdir(parents=True)
    assert f"Delete the folder {lock}" in cli("install", folder, "--data", data).stderr
    lock.rmdir()
    lock.write_bytes(b"no database" * 100)
    assert cli("stop", "demo", "--data", data).stderr.count("No host is running") == 1
    with serve(data, folder) as server:
        lock.write_bytes(b"no database" * 100)
        assert server.cli("stop", "demo").returncode == 0
        assert "Another host" in server.cli("serve", "--port", "0", "--no-browser").stderr
