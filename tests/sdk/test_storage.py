import sqlite3
from contextlib import closing

import msgspec
import pytest

from nekohost import HostError

BOTH = "[plugin.store]\nenabled = true\n[plugin.database]\nenabled = true"


@pytest.mark.parametrize("store", ["self.store", "self.db.kv"])
def test_a_store_keeps_json_values_across_restarts(scripted, store):
    sdk = scripted(manifest=BOTH)
    sdk(f"for key in ('b', 'a%', 'a猫', 'A'): unwrap(await {store}.set(key, {{'count': 42}}))")
    sdk.plugin.restart()

    def result(call):
        return sdk(f"unwrap(await {store}.{call})")

    assert (result("get('b')"), result("get('no')"), result("get('no', 5)")) == (
        {"count": 42},
        None,
        5,
    )
    assert (result("keys()"), result("keys('a')"), result("keys('a%')")) == (
        ["A", "a%", "a猫", "b"],
        ["a%", "a猫"],
        ["a%"],
    )
    assert (result("exists('b')"), result("delete('b')"), result("delete('b')")) == (
        True,
        True,
        False,
    )
    assert (result("count()"), result("clear()"), result("count()")) == (3, 3, 0)


def test_an_unstorable_value_is_an_err_and_the_old_value_stays(scripted):
    sdk = scripted(manifest=BOTH)
    sdk("unwrap(await self.store.set('k', 'old')); unwrap(await self.store.close())")
    for value in (
        "(1, 2)",
        "b'x'",
        "{1: 2}",
        "{1}",
        "float('nan')",
        "object()",
        "2**70",
    ):
        assert sdk.raises(f"unwrap(await self.store.set('k', {value}))").startswith(
            "ValidationError"
        ), value
    assert sdk.raises("unwrap(await self.store.set('', 1))").startswith("ValidationError")
    assert sdk.plugin.store == sdk("unwrap(await self.store.dump())") == {"k": "old"}


def test_storage_that_is_not_enabled_reads_defaults_and_refuses_writes(scripted):
    sdk = scripted()
    assert sdk("unwrap(await self.store.get('k', 1)), unwrap(await self.store.keys())") == [1, []]
    assert "plugin.store.enabled" in sdk.raises("unwrap(await self.store.set('k', 1))")
    assert "plugin.database.enabled" in sdk.raises("unwrap(await self.db.session())")
    assert "plugin_state.backend" in sdk.raises("unwrap(await self.state.save(self))")
    assert sdk("self.store.enabled = True; (await self.store.set('k', 1)).is_ok()")


def test_a_store_written_by_neko_opens_and_keeps_its_format(scripted, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.execute(
            "CREATE TABLE kv_store (key TEXT PRIMARY KEY, value BLOB NOT NULL, created_at REAL NOT NULL, updated_at REAL NOT NULL)"
        )
        rows = [("list", b"\x92\x01\xa3\xe7\x8c\xab"), ("bytes", b"\xc4\x01x"), ("junk", b"\xc1")]
        old.executemany("INSERT INTO kv_store VALUES (?, ?, 1, 1)", rows)
    sdk = scripted(manifest=BOTH, files={"store.db": (tmp_path / "old.db").read_bytes()})
    assert sdk("unwrap(await self.store.dump())") == {"list": [1, "猫"]}
    sdk("unwrap(await self.store.set('list', {'a': None}))")
    with closing(sqlite3.connect(sdk.plugin.storage_dir / "data" / "store.db")) as new:
        row = new.execute(
            "SELECT value, created_at, updated_at > 1 FROM kv_store WHERE key = 'list'"
        )
        assert row.fetchone() == (b"\x81\xa1a\xc0", 1, True)


def test_a_session_keeps_only_what_it_commits(scripted):
    sdk = scripted(manifest=BOTH + '\nname = "own.db"')
    rows = sdk("""
        async with unwrap(await self.db.session()) as session:
            await session.execute("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, title TEXT)")
            kept = await session.execute("INSERT INTO notes (title) VALUES (?)", "kept")
            await session.commit()
            await session.execute("INSERT INTO notes (title) VALUES (:t)", {"t": "dropped"})
        async with unwrap(await self.db.session()) as session:
            rows = (await session.execute("SELECT * FROM notes")).fetchall()
        kept.lastrowid, rows[0]["title"], rows
    """)
    assert rows == [1, "kept", [{"id": 1, "title": "kept"}]]
    assert (sdk.plugin.storage_dir / "data" / "own.db").is_file()
    sdk("del kept, rows; unwrap(await self.db.drop_all())")
    assert not (sdk.plugin.storage_dir / "data" / "own.db").exists()


@pytest.mark.parametrize("store", ["self.store", "self.db.kv"])
def test_reads_see_writes_that_are_still_on_their_way_to_the_disk(scripted, store):
    sdk = scripted(manifest=BOTH)
    results = sdk(f"""
        store = {store}
        await store.set("old", 0)
        async def add_one():
            await store.set("n", unwrap(await store.get("n", 0)) + 1)
        await asyncio.gather(*(add_one() for _ in range(200)))
        results = await asyncio.gather(
            store.get("n"), store.set("a", 1), store.delete("old"), store.delete("old"), store.keys(),
            store.count(), store.clear(), store.exists("a"), *(store.set(f"k{{n}}", n) for n in range(150)),
        )
        [unwrap(each) for each in results[:8]]
    """)
    assert results == [200, None, True, False, ["a", "n"], 2, 2, False]
    sdk.plugin.restart()
    assert sdk(f"set(unwrap(await {store}.keys())) == {{f'k{{n}}' for n in range(150)}}")


def test_a_store_is_written_from_any_thread_or_loop_and_by_a_cancelled_task(scripted):
    sdk = scripted(manifest=BOTH)
    sdk("""
        def count_up(key):
            for n in range(20):
                unwrap(asyncio.run(self.store.set(key, n)))
                assert self.store._read_value(key) == n
                self.store._write_value(key, n + 1)
                assert unwrap(asyncio.run(self.store.get(key))) == n + 1
        await asyncio.gather(*(asyncio.to_thread(count_up, key) for key in "abcd"))
        task = asyncio.create_task(self.store.set("cancelled", 20))
        await asyncio.sleep(0)
        task.cancel()
    """)
    sdk.plugin.stop()
    assert sdk.plugin.store == dict.fromkeys([*"abcd", "cancelled"], 20)


def test_a_write_that_the_database_refuses_fails_alone(scripted):
    sdk = scripted(manifest=BOTH)
    outcome = sdk("""
        await self.db.kv.set("bad", "old")
        async with unwrap(await self.db.session()) as session:
            await session.execute(
                "CREATE TRIGGER refuse BEFORE INSERT ON _plugin_kv_store WHEN new.key = 'bad' "
                "BEGIN SELECT raise(ABORT, 'no'); END"
            )
            await session.execute("BEGIN IMMEDIATE")  # The writes gather behind it.
            writes = asyncio.gather(*(self.db.kv.set(key, "new") for key in ("a", "b", "bad", "c")))
            await asyncio.sleep(0)
            assert unwrap(await self.db.kv.count()) == 4
        [each.is_ok() for each in await writes], [unwrap(await self.db.kv.get(key)) for key in ("b", "bad", "c")]
    """)
    assert outcome == [[True, True, False, True], ["new", "old", "new"]]


def test_on_a_fast_disk_a_write_still_waits_for_a_transaction_and_leaves_the_loop_free(scripted):
    sdk = scripted(manifest=BOTH)
    outcome = sdk("""
        sys.modules["plugin.sdk.plugin.write_queue"].QUICK_SECONDS = 60
        for n in range(3):
            await self.db.kv.set("n", n)
        async with unwrap(await self.db.session()) as session:
            await session.execute("BEGIN IMMEDIATE")
            write = asyncio.create_task(self.db.kv.set("n", "last"))
            await asyncio.sleep(0.05)
            was_done = write.done()
        was_done, (await write).is_ok()
    """)
    assert outcome == [False, True]
    sdk.plugin.restart()
    assert sdk("unwrap(await self.db.kv.get('n'))") == "last"


STATEFUL = """
__freezable__ = ["count", "special"]
count = 0
special = None

@plugin_entry()
def bump(self):
    self.count += 1
    return self.count

@plugin_entry(persist=True)
def keep(self): ...

@lifecycle(id="unfreeze")
def unfreeze(self):
    self.logger.info("restored {}", self.count)
"""


def test_state_is_saved_after_each_call_in_nekos_format_and_restored_before_startup(scripted):
    sdk = scripted(
        STATEFUL,
        module="import enum, datetime as dt, pathlib\nMood = enum.Enum('Mood', 'CALM')",
        manifest='[plugin_state]\nbackend = "file"\npersist_mode = "auto"',
    )
    special = "[Mood.CALM, dt.datetime(2020, 1, 2, 3), dt.date(2020, 1, 2), dt.timedelta(1), {(1, 2)}, pathlib.Path('p')]"
    sdk(f"self.special = {special}")
    assert sdk.plugin.call("bump") == 1
    saved = msgspec.msgpack.decode((sdk.plugin.storage_dir / "data" / ".plugin_state").read_bytes())
    assert (saved["version"], saved["plugin_id"], saved["data"]["count"]) == (1, "demo", 1)
    assert saved["data"]["special"][2] == {"__neko_type__": "date", "__neko_value__": "2020-01-02"}
    sdk.plugin.restart()
    sdk.plugin.restart()
    assert sdk.plugin.logs == ["restored 1", "restored 1"]
    assert sdk(f"self.special == {special}")
    assert sdk("unwrap(await self.state.get_state_info())['data_keys']") == ["count", "special"]


def test_manual_state_is_saved_only_by_entries_that_persist(load):
    plugin = load(STATEFUL, manifest='[plugin_state]\nbackend = "file"\npersist_mode = "manual"')
    for entry in ("bump", "keep", "bump"):
        plugin.call(entry)
    plugin.restart()
    assert plugin.call("bump") == 2


def test_state_that_cannot_be_read_is_reported_and_never_overwritten(load):
    plugin = load(STATEFUL, manifest='[plugin_state]\nbackend = "file"\npersist_mode = "auto"')
    plugin.stop()
    path = plugin.storage_dir / "data" / ".plugin_state"
    path.write_bytes(b"\xc1 damaged")
    with pytest.raises(HostError, match=r"\.plugin_state cannot be used"):
        plugin.restart()
    assert path.read_bytes() == b"\xc1 damaged"
    with pytest.raises(HostError, match=r"plugin_state\.backend"):
        load(id="typo", manifest='[plugin_state]\nbackend = "flie"')


def test_a_file_of_an_older_release_is_copied_in_only_once(scripted, neko):
    sdk = scripted(manifest=BOTH)
    sdk("unwrap(await self.db.kv.set('k', 'old'))")
    sdk.plugin.stop()
    storage = sdk.plugin.storage_dir
    (storage / "data" / "plugin.db").rename(storage / "plugin.db")
    neko.do(neko.host.start, sdk.plugin.id)
    assert sdk("unwrap(await self.db.kv.get('k'))") == "old"
    sdk("unwrap(await self.db.drop_all())")
    neko.do(neko.host.reload, sdk.plugin.id)
    assert sdk("unwrap(await self.db.kv.get('k'))") is None
