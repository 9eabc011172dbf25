"""Runs are saved with their caller, arguments and approval, within bounds and without secrets."""

import asyncio
import sqlite3

import pytest

from nekohost import Host
from nekohost.host import Run
from nekohost.host.calls import history_file, saved_runs
from nekohost.host.calls.callers import MCP, MODEL
from nekohost.host.calls.history_file import Category, RunFilter
from nekohost.host.calls.run_views import history_row
from support import eventually, write_plugin

TOOLS = """
@plugin_entry()
async def echo(self, **given): return given

@plugin_entry()
async def fail(self, password): raise ValueError(f"{password} is wrong")

@ui.action(tone="danger")
@plugin_entry()
async def wipe(self, table=""): return "wiped"

@plugin_entry()
async def relay(self, text): return await self.plugins.call_entry("demo:echo", {"text": text})
"""


@pytest.fixture
def opened(tmp_path):
    folder = write_plugin(tmp_path / "code", TOOLS)
    return lambda: Host(folder, data=tmp_path / "data")


async def saved(host, **wanted):
    return list(map(history_row, await host.calls.history.saved.search(RunFilter(**wanted))))


async def answered(host, allow, table):
    run = host.calls.submit(Run("demo", "wipe", {"table": table}, MODEL))
    await eventually(lambda: host.approvals.waiting)
    await host.approvals.answer(run.id, allow=allow)
    return await host.calls.finished(run)


def on_disk(host):
    return b"".join(path.read_bytes() for path in host.layout.own.glob("history.db*"))


async def test_a_flood_pushes_out_only_its_own_category(opened, monkeypatch):
    for category in Category:
        monkeypatch.setitem(history_file.MAX_BYTES, category, 300_000)
    monkeypatch.setattr(saved_runs, "_FLOOD_BATCHES", 100)
    async with opened() as host:
        await answered(host, True, "old")
        await answered(host, False, "all")
        await host.set_preference("demo", tool_approvals={"wipe": "deny"})
        await host.calls.perform(Run("demo", "wipe", caller=MCP))
        for wave in range(20):
            calls = (
                host.call("demo", "echo", {"n": wave * 50 + n, "x": "x" * 999}) for n in range(50)
            )
            await asyncio.gather(*calls)
    async with opened() as host:
        wipes = [
            (it.caller, it.args, it.approval.allowed, it.approval.by, it.error)
            for it in await saved(host, entry_id="wipe")
        ]
        assert wipes == [
            ("mcp", {}, False, "setting", "CALL_NOT_APPROVED"),
            ("model", {"table": "all"}, False, "host", "CALL_NOT_APPROVED"),
            ("model", {"table": "old"}, True, "host", None),
        ]
        echoes = await saved(host, entry_id="echo", limit=1000)
        assert 100 < len(echoes) < 300
        assert [it.args["n"] for it in echoes] == list(range(999, 999 - len(echoes), -1))
        assert (await host.calls.history.find(echoes[7].run_id)).created_at == echoes[7].created_at
    monkeypatch.setattr(history_file, "KEPT_SECONDS", 0)
    async with opened() as host:
        assert await saved(host) == []


async def test_a_flood_keeps_every_run_but_only_short_arguments(opened, monkeypatch):
    monkeypatch.setattr(saved_runs, "SAVE_SECONDS", 3600)
    async with opened() as host:
        await asyncio.gather(*(host.call("demo", "echo", {"x": "x" * 2000}) for _ in range(600)))
        await host.call("demo", "echo", {"x": "short"})
        last, *others = await saved(host, limit=1000)
        assert (last.args, len(others)) == ({"x": "short"}, 600)
        assert (list(others[0].args), list(others[-1].args)) == (["…"], ["x"])


async def test_secrets_bulk_and_a_cleared_chat_stay_off_the_disk(opened):
    async with opened() as host:
        await host.calls.perform(Run("demo", "fail", {"password": "hunter2-hunter2"}))
        await host.call("demo", "echo", {"url": "https://x/?k=hunter2-hunter2"})
        await host.call("demo", "echo", {"bulk": "b" * 100_000, "path": "a.txt"})
        await host.calls.perform(Run("no \ud83d such", "x", {"pin": "1234"}))
        assert [it.args for it in await saved(host)] == [
            {"pin": "[hidden]"},
            {"bulk": "[100,005 bytes]", "path": "a.txt"},
            {"url": "https://x/?k=[hidden]"},
            {"password": "[hidden]"},
        ]
        await host.calls.perform(Run("demo", "relay", {"text": "swordfish"}, MODEL))
        [nested] = await saved(host, caller="plugin:demo")
        assert (nested.acts_for, nested.args) == ("model", {"text": "swordfish"})
        assert (b"swordfish" in on_disk(host), b"hunter2" in on_disk(host)) == (True, False)

        host.conversation.forget()
        await host.calls.history.saved.chat_erased()
        assert (b"swordfish" in on_disk(host), len(await saved(host))) == (False, 6)


async def test_a_damaged_or_unwritable_file_fails_no_call(opened, caplog, monkeypatch):
    async with opened() as host:
        host.layout.history.write_bytes(b"not a database" * 100)
        await host.call("demo", "echo", {"n": 1})
        assert (len(await saved(host)), "begins anew" in caplog.text) == (1, True)

        def full(*_):
            raise sqlite3.OperationalError("database or disk is full")

        with monkeypatch.context() as patch:
            patch.setattr(history_file, "_trim", full)
            await host.call("demo", "echo", {"n": 2})
            assert (len(await saved(host)), "disk is full" in caplog.text) == (1, True)
        assert [it.args["n"] for it in await saved(host)] == [2, 1]
