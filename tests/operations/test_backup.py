"""A backup of a busy host, and what a restore makes of it elsewhere."""

import gzip
import io
import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import pytest

from nekohost import HostError
from nekohost.backup import back_up, restore, writing
from nekohost.mcp_client.servers import McpServers
from nekohost.support.layout import Layout
from nekohost.testing import Harness
from support import cli, serve, wait_for, write_files, write_plugin

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="links, pipes and modes")

LEDGER = """
@lifecycle(id="startup")
async def begin(self): self.count = 0

@plugin_entry()
async def keep_writing(self):
    async def write():
        while True:
            await self.store.set(f"key{self.count}", "x" * 20_000)
            self.count += 1
            await asyncio.sleep(0)
    self.writing = asyncio.create_task(write())

@plugin_entry()
async def acknowledged(self): return self.count

@plugin_entry()
async def look(self):
    inbox = await self.config.get("demo.inbox")
    return {"keys": (await self.store.keys()).value, "letter": open(f"{inbox}/letter").read()}
"""

WRITER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=30)
db.executescript(f'''PRAGMA journal_mode={sys.argv[2]}; PRAGMA synchronous=OFF; PRAGMA wal_autocheckpoint=20;
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance, padding);
    WITH n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 999)
    INSERT INTO accounts SELECT i, 0, zeroblob(4000) FROM n''')
for n in range(1, 10**9):
    db.executescript(f'''BEGIN IMMEDIATE; PRAGMA user_version={n};
        UPDATE accounts SET balance = balance + {n} WHERE id = {n % 500};
        UPDATE accounts SET balance = balance - {n} WHERE id = {999 - n % 500}; COMMIT''')
    with open(sys.argv[3], "ab") as acknowledged:
        acknowledged.write(b".")
"""


@pytest.fixture
def layout(tmp_path):
    files = {"nekohost/token": "s3cret", "plugins/demo/data/note": "milk"}
    return Layout(write_files(tmp_path / "old", files))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.tar.gz"


def round_trip(layout, file):
    outcome = back_up(layout, file)
    restore(new := Layout(file.with_name(f"new-{os.urandom(4).hex()}")), file)
    return new.root, outcome


def test_a_backup_under_write_load_works_at_another_path(tmp_path, file):
    old, new = tmp_path / "古い", tmp_path / "else where" / "new"
    manifest = 'version = "1.0.0"\n[plugin.store]\nenabled = true'
    source = write_plugin(tmp_path / "code", LEDGER, manifest=manifest)
    assert cli("install", source, "--data", old).returncode == 0
    write_files(old, {"inbox/letter": "Hello", "nekohost/later.json": "{}"})
    with serve(old) as server:
        rights = {"allow": [f"read={old / 'inbox'}"], "deny": ["network"]}
        server.http.patch("/api/plugins/demo/rights", json=rights).raise_for_status()
        server.http.put(
            "/plugin/demo/config", json={"config": {"demo": {"inbox": str(old / "inbox")}}}
        )
        server.http.post("/plugin/demo/start").raise_for_status()
        server.call("demo", "keep_writing")
        count = wait_for(lambda: (n := server.call("demo", "acknowledged")["data"]) > 100 and n)
        done = server.cli("backup", file)
        assert (done.returncode, done.stderr, "holds secrets" in done.stdout) == (0, "", True)
        assert "is not empty" in server.cli("restore", file).stderr
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600

    old.rename(tmp_path / "gone")
    assert cli("restore", file, "--data", new).returncode == 0
    assert (new / "nekohost/later.json").exists()
    with serve(new) as restored:
        seen = restored.call("demo", "look")["data"]
        assert {f"key{n}" for n in range(count)} <= set(seen["keys"])
        assert (seen["letter"], restored.token) == ("Hello", server.token)
        denied = restored.http.get("/api/plugins/demo/rights").json()["denied"]
        assert [each["right"] for each in denied] == ["network"]
        assert restored.http.get("/api/history?entry_id=keep_writing").json()["runs"]


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_database_is_consistent_whatever_its_writer_does(layout, file, tmp_path, mode):
    (dots := tmp_path / "dots").touch()
    name = "plugins/demo/data/own.sqlite"
    writer = subprocess.Popen([sys.executable, "-c", WRITER, layout.root / name, mode, dots])
    try:
        for _ in range(4):
            count = wait_for(lambda: dots.stat().st_size)
            new, outcome = round_trip(layout, file)
            with closing(sqlite3.connect(new / name)) as db:
                query = "SELECT (SELECT sum(balance) FROM accounts), integrity_check, user_version"
                found = db.execute(
                    f"{query} FROM pragma_integrity_check, pragma_user_version"
                ).fetchone()
            assert (found[:2], found[2] >= count, outcome.losses) == ((0, "ok"), True, [])
        assert writer.poll() is None
    finally:
        writer.kill()
        writer.wait()


@posix_only
def test_what_a_plugin_plants_is_neither_followed_nor_obeyed(layout, file, tmp_path):
    outside = write_files(tmp_path / "outside", {"diary": "my own words"})
    data = layout.root / "plugins/demo/data"
    with closing(sqlite3.connect(data / "own.db")) as db:
        db.execute("CREATE TABLE t (x)")
    for name in ("pipe", "own.db-shm"):
        os.mkfifo(data / name)
    links = {"folder": outside, "own.db-wal": outside / "diary", "token": "../../../nekohost/token"}
    for name, target in {**links, "own": data / "note"}.items():
        (data / name).symlink_to(target)
    (data / "own.db-journal").write_text("forged")
    with (data / "hollow").open("wb") as hollow:
        hollow.truncate(2**40)

    new, outcome = round_trip(layout, file)

    names = sorted(path.name for path in (new / "plugins/demo/data").iterdir())
    assert names == ["note", "own", "own.db", "own.db-journal"]
    assert (new / "plugins/demo/data/own").resolve() == new / "plugins/demo/data/note"
    assert b"my own words" not in gzip.decompress(file.read_bytes())
    assert (data / "own.db-journal").read_text() == "forged"
    assert ["hollow" in loss for loss in outcome.losses] == [True]


@posix_only
def test_a_folder_that_the_user_has_moved_and_linked_is_included(layout, file, tmp_path):
    data = layout.root / "plugins/demo/data"
    data.symlink_to(data.rename(tmp_path / "big-disk"))
    assert (round_trip(layout, file)[0] / "plugins/demo/data/note").read_text() == "milk"
    (tmp_path / "big-disk").rename(tmp_path / "unmounted")
    done = cli("backup", file, "--data", layout.root)
    assert (done.returncode, "warning: plugins/demo/data" in done.stderr) == (1, True)


def test_an_install_during_a_backup_makes_it_begin_again(layout, file, monkeypatch):
    def write_then_install(*arguments, write=writing._write):
        outcome = write(*arguments)
        write_files(layout.installed, {"late/plugin.toml": ""})
        return outcome

    monkeypatch.setattr(writing, "_write", write_then_install)
    assert (Layout(round_trip(layout, file)[0]).installed / "late/plugin.toml").exists()


def test_a_backup_replaces_only_an_earlier_one(layout, file):
    back_up(layout, file)
    back_up(layout, file)
    file.write_text("a thesis")
    for target, complaint in ((file, "not an earlier"), (layout.root / "b", "inside the data")):
        with pytest.raises(HostError, match=complaint):
            back_up(layout, target)
    assert sorted(os.listdir(file.parent)) == [file.name, "old"]  # noqa: PTH208
    assert file.read_text() == "a thesis"


def test_only_plugins_whose_code_is_not_in_the_backup_are_named(layout, file):
    records = {f"/elsewhere/{id}": {"id": id} for id in ("outside", "installed_since")}
    layout.rights.write_text(json.dumps(records))
    (layout.installed / "installed_since").mkdir(parents=True)
    [note] = back_up(layout, file).notes
    assert "the data of outside, but" in note


@pytest.mark.parametrize(("place", "is_named"), [("elsewhere", True), ("data", False)])
def test_a_file_of_mcp_servers_is_named_unless_it_is_in_the_backup(tmp_path, place, is_named):
    data, file = tmp_path / "data", tmp_path / "backup.tar.gz"
    servers = write_files(tmp_path / place, {"servers.json": '{"mcpServers": {}}'}) / "servers.json"
    with Harness(data) as neko:
        neko.do(McpServers(neko.host, servers).start)
    for outcome in (back_up(Layout(data), file), restore(Layout(tmp_path / "new"), file)):
        assert [f"lacks {servers}" in note for note in outcome.notes] == [True] * is_named


def test_paths_from_windows_are_moved_and_lookalikes_are_not(tmp_path, file):
    config = "# mine\n[a]\ndb = 'C:\\Neko\\plugins\\a\\data\\x.db'\nother = 'C:\\Neko2\\plugins'\n"
    members = [folder("plugins"), folder("plugins/a"), folder("plugins/a/config")]
    file.write_bytes(archive(*members, member("data/plugins/a/config/plugin.toml", config)))
    restore(new := Layout(tmp_path / "new"), file)
    moved = new.root / "plugins/a/data/x.db"
    expected = f"# mine\n[a]\ndb = '{moved}'\nother = 'C:\\Neko2\\plugins'\n"
    assert (new.root / "plugins/a/config/plugin.toml").read_text() == expected


def member(name, content="", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for field, value in fields.items():
        setattr(info, field, value)
    return info, io.BytesIO(content.encode())


def folder(name):
    return member(f"data/{name}", type=tarfile.DIRTYPE)


def link(name, target, kind=tarfile.SYMTYPE):
    return member(f"data/{name}", type=kind, linkname=target)


def archive(*members, format=1):
    manifest = member("nekohost-backup.json", json.dumps({"format": format, "root": "C:\\Neko"}))
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w:gz") as tar:
        for info, content in (manifest, *members):
            content.seek(0)
            tar.addfile(info, content)
    return output.getvalue()


def test_a_cut_damaged_or_hostile_archive_is_refused_and_leaves_nothing(layout, file, tmp_path):
    back_up(layout, file)
    sound = file.read_bytes()
    home = [folder("plugins"), folder("plugins/a"), folder("plugins/a/data")]
    hostile = [
        [member("data/../escaped")],
        [member("data//escaped")],
        [member(str(tmp_path / "escaped"))],
        [member("data/nekohost")],
        [member("data/pipe", type=tarfile.FIFOTYPE)],
        [member("data/twice"), member("data/twice")],
        [member("data/x", pax_headers={"comment": "x" * 2_000_000})],
        [*home[:2], link("plugins/a/data", ".")],
        [*home, link("plugins/a/data/x", str(tmp_path))],
        [*home, link("plugins/a/data/x", "../../../nekohost/token")],
        [*home, link("plugins/a/data/up", ".."), link("plugins/a/data/x", "up/../b")],
        [*home, link("plugins/a/data/x", "."), member("data/plugins/a/data/x/y")],
        [*home, link("plugins/a/data/x", "nekohost-backup.json", tarfile.LNKTYPE)],
    ]
    contents = [
        *(sound[:length] for length in (0, 20, len(sound) // 2, len(sound) - 1)),
        sound[:-8] + bytes(8),
        b"PK\3\4",
        archive(format=2),
        *(archive(*members) for members in hostile),
    ]
    for number, content in enumerate(contents):
        file.write_bytes(content)
        with pytest.raises(HostError):
            restore(Layout(tmp_path / "new" / "data"), file)
        assert sorted(path.name for path in tmp_path.iterdir()) == [file.name, "old"], number


def test_what_a_backup_leaves_out_is_not_restored_either(tmp_path, file):
    members = [
        folder("nekohost"),
        folder("nekohost/environments"),
        member("data/nekohost/restoring"),
    ]
    file.write_bytes(archive(*members, member("data/nekohost/environments/python")))
    restore(new := Layout(tmp_path / "new"), file)
    assert list(new.own.iterdir()) == [new.lock]


def test_a_restore_that_was_killed_keeps_hosts_out_until_it_is_repeated(layout, file, tmp_path):
    back_up(layout, file)
    new = tmp_path / "new"
    dying = (
        "import os, sys; from nekohost.backup import reading; from nekohost.cli.main import main\n"
        "reading.rename = lambda a, b: (a.rename(b), os._exit(9)); main(sys.argv[1:])"
    )
    assert subprocess.call([sys.executable, "-c", dying, "restore", file, "--data", new]) == 9
    assert "has not finished" in cli("list", "--data", new).stderr
    restore(Layout(new), file)
    assert (new / "plugins/demo/data/note").read_text() == "milk"
    assert sorted(path.name for path in (new / "nekohost").iterdir()) == ["lock", "token"]
