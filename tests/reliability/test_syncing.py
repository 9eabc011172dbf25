"""What a power cut would lose, read from the system calls of a real host and worker."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from companion.provider import Provider
from support import program, write_plugin

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs strace")

MANIFEST = """
[plugin.store]
enabled = true
[plugin.database]
enabled = true
[plugin_state]
backend = "file"
"""
WRITER = """
__freezable__ = ["n"]
n = 0

@plugin_entry()
async def write(self, kind, times):
    for result in await asyncio.gather(*(getattr(self, f"to_{kind}")(n) for n in range(times))):
        assert not isinstance(result, Err), result
    return os.getpid()

async def to_store(self, n): return await self.store.set(f"key{n}", time.time())
async def to_deletion(self, n): return await self.store.delete(f"key{n}")
async def to_kv(self, n): return await self.db.kv.set(f"key{n}", time.time())
async def to_compat(self, n): await asyncio.to_thread(self.store._write_value, "k", time.time())
async def to_state(self, n): return await self.state.save(self)
async def to_config(self, n): await self.config.update({"written": {"at": time.time()}})

async def to_session(self, n):
    self.session = unwrap(await self.db.session())  # It stays open: closing would sync too.
    await self.session.execute("CREATE TABLE IF NOT EXISTS rows (n)")
    await self.session.execute("INSERT INTO rows VALUES (?)", n)
    await self.session.commit()
"""
# After each acknowledgement it makes a folder, which marks the moment in the trace.
APPLICATION = """
import asyncio, json, os, sys
from nekohost import Host
from nekohost.companion import Companion
from nekohost.models import Models

async def main(plugin, data, marks, *kinds):
    async with Host(plugin, data=data) as host, Companion(host, Models(host.layout)).running() as companion:
        async def write(kind, times, mark):
            if kind == "chat":
                await companion.say("hello")
            else:
                loops.add(await host.call("demo", "write", {"kind": kind, "times": times}))
            os.mkdir(f"{marks}/{kind}.{mark}")

        loops = {os.getpid()}
        os.mkdir(f"{marks}/start")
        for kind in kinds:
            await write(kind, 1, "first")
            await write(kind, 1, "again")
            if kind in ("store", "kv", "state"):
                await write(kind, 32, "together")
    print(json.dumps(list(loops)))

asyncio.run(main(*sys.argv[1:]))
"""
FILES = {
    "store": "store.db",
    "deletion": "store.db",
    "compat": "store.db",
    "kv": "plugin.db",
    "session": "plugin.db",
    "state": ".plugin_state",
    "config": "plugin.toml",
    "chat": "chat.db",
}


@dataclass
class Step:
    """What happened between two acknowledgements."""

    written: set[Path] = field(default_factory=set)
    unsynced: set[Path] = field(default_factory=set)
    syncing_threads: list[int] = field(default_factory=list)


def steps_in(trace, marks, is_kept):
    steps, step = {}, Step()
    for thread, call, arguments in re.findall(r"^(\d+) +(\w+)\((.*)", trace, re.MULTILINE):
        if call.startswith(("mkdir", "rename")):
            path = Path(re.findall(r'"(.*?)"', arguments)[-1])
            if path.parent == marks:
                steps[path.name], step = step, Step()
            elif is_kept(path):
                step.unsynced.add(path.parent)
            continue
        path = Path(re.match(r"\d+<(.*?)>", arguments)[1])
        if call.endswith("sync"):
            step.unsynced.discard(path)
            step.syncing_threads += [int(thread)] * is_kept(path)
        elif is_kept(path):
            step.written.add(path)
            step.unsynced.add(path)
    return steps


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The steps by name, and the threads of the two event loops."""
    folder = tmp_path_factory.mktemp("traced")
    data, marks, trace = folder / "data", folder / "marks", folder / "trace"
    marks.mkdir()
    plugin = write_plugin(folder, WRITER, manifest=MANIFEST)
    strace = [program("strace"), "-f", "--seccomp-bpf", "-y", "-z", "-o", trace]
    strace += ["-e", "trace=/^(f(data)?sync|write|pwrite64|rename.*|mkdir.*)$"]
    # On a quick disk, a sync that nobody waits for could still come first.
    strace += ["-e", "inject=fsync,fdatasync:delay_enter=10ms"]
    command = [*strace, sys.executable, "-c", APPLICATION, plugin, data, marks, *FILES]
    with Provider() as provider:
        environment = os.environ | provider.environ
        loops = json.loads(subprocess.check_output(command, env=environment, timeout=120))

    def is_kept(path):
        is_data = path.is_relative_to(data / "plugins") or path.name.startswith("chat.db")
        return is_data and not path.name.endswith("-shm")

    return steps_in(trace.read_text(), marks, is_kept), set(loops)


@pytest.mark.parametrize("kind", FILES)
def test_a_write_is_synced_with_its_folder_before_it_is_acknowledged(traced, kind):
    steps, _ = traced
    assert any(FILES[kind] in path.name for path in steps[f"{kind}.first"].written)
    for name, step in steps.items():
        assert not (name.startswith(kind) and step.unsynced), (name, step.unsynced)


def test_no_event_loop_waits_for_the_sync_of_a_write(traced):
    steps, loops = traced
    for kind in FILES.keys() - {"deletion"}:
        threads = steps[f"{kind}.again"].syncing_threads
        assert threads and loops.isdisjoint(threads), kind


@pytest.mark.parametrize("kind", ["store", "kv", "state"])
def test_writes_that_come_together_share_a_sync(traced, kind):
    steps, _ = traced
    alone, together = (
        len(steps[f"{kind}.{mark}"].syncing_threads) for mark in ("again", "together")
    )
    assert 0 < together <= 8 * alone
