import textwrap

import pytest

from cluster.rig import Cable, Cluster, Nats
from nekohost.testing.harness import RunningPlugin
from support import write_plugin

PROBE = """
@plugin_entry()
async def echo(self, value=None):
    return {"value": value}

@plugin_entry()
async def where(self):
    return {"node": self.storage_dir.parents[1].name, "pid": os.getpid()}

@plugin_entry()
async def setting(self):
    return {"value": await self.config.get("demo.word", "unset")}

@plugin_entry()
async def choose(self, word):
    await self.config.set("demo.word", word)

@plugin_entry(timeout=120)
async def hang(self):
    self.data_path().mkdir(parents=True, exist_ok=True)
    with self.data_path("runs").open("a") as runs:
        runs.write("x")
    self.push_message(parts=[{"type": "text", "text": "hanging"}])
    await asyncio.Future()
"""


@pytest.fixture
def nats(tmp_path):
    with Nats(tmp_path / "nats") as server:
        yield server


@pytest.fixture
def cable(nats):
    with Cable(nats) as cable:
        yield cable


@pytest.fixture
def cluster(neko, nats, cable, tmp_path):
    with Cluster(neko, nats.url, tmp_path) as cluster:
        yield cluster


@pytest.fixture
def probe(tmp_path):
    """Write a plugin with the entries above, and those in `body`."""

    def write(body="", **options):
        return write_plugin(tmp_path / "code", PROBE + textwrap.dedent(body), **options)

    return write


@pytest.fixture
def demo(neko):
    return RunningPlugin(neko, "demo")
