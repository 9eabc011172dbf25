"""Times the SDK from inside a plugin, and offers entries of each kind and size."""

import asyncio
import itertools
import sqlite3
import time

import msgspec
from bench import measure
from bench.measure import BATCH
from bench.peer_servers import table
from pydantic import BaseModel, Field

from plugin.sdk.plugin import NekoPluginBase, before_entry, neko_plugin, plugin_entry, unwrap

VALUE = {"count": 42, "name": "weather", "tags": ["a", "b"]}
PARTS = [{"type": "text", "text": "The task has finished."}]


class Search(BaseModel):
    text: str
    limit: int = Field(default=10, ge=1, le=50)


@neko_plugin
class Probe(NekoPluginBase):
    def __init__(self, ctx):
        super().__init__(ctx)
        self.keys = itertools.cycle([f"key{n}" for n in range(1000)])
        self.data_path().mkdir(parents=True, exist_ok=True)
        self.bare = sqlite3.connect(self.data_path("bare.db"), isolation_level=None)
        self.bare.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;"
            "CREATE TABLE kv (key TEXT PRIMARY KEY, value BLOB, created_at REAL, updated_at REAL)"
        )
        self.blob = msgspec.msgpack.encode(VALUE)

    @plugin_entry(timeout=0)
    async def time(self, operation: str, how: str = "latency"):
        return await getattr(measure, how)(getattr(self, operation))

    async def call_entry(self):
        unwrap(await self.plugins.call_entry("echo:echo", {"text": "hello"}))

    async def read_events(self):
        assert len(await self.bus.events.get(max_count=50)) == 50

    async def store_set(self):
        for key in itertools.islice(self.keys, BATCH):
            unwrap(await self.store.set(key, VALUE))

    async def store_set_one(self):
        unwrap(await self.store.set(next(self.keys), VALUE))

    async def store_get(self):
        for key in itertools.islice(self.keys, BATCH):
            assert unwrap(await self.store.get(key))

    async def bare_set(self):
        upsert = "INSERT INTO kv VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = ?2, updated_at = ?4"
        for key in itertools.islice(self.keys, BATCH):
            self.bare.execute(upsert, (key, self.blob, now := time.time(), now))

    async def bare_get(self):
        for key in itertools.islice(self.keys, BATCH):
            assert self.bare.execute("SELECT value FROM kv WHERE key = ?", (key,)).fetchone()

    @plugin_entry(timeout=0)
    async def push(self, count: int):
        for _ in range(count):
            assert self.push_message(parts=PARTS)["submitted"]

    @plugin_entry(timeout=0)
    async def fill_store(self, count: int):
        unwrap(await self.store.clear())
        for first in range(0, count, BATCH):
            await asyncio.gather(*(self.store.set(f"key{first + n}", VALUE) for n in range(BATCH)))
        assert len(unwrap(await self.store.keys())) == len(unwrap(await self.store.dump())) == count

    @plugin_entry(timeout=0)
    async def watch(self, watchers: int, pushes: int):
        """The seconds until every watcher has heard of every push."""
        heard = asyncio.Queue()
        started = [
            (await self.bus.messages.get()).filter(priority_min=0).watch() for _ in range(watchers)
        ]
        for watcher in started:
            watcher.subscribe(on="add")(heard.put_nowait)
            watcher.start()
        began = time.perf_counter()
        await self.push(pushes)
        for _ in range(watchers * pushes):
            await heard.get()
        for watcher in started:
            watcher.stop()
        return time.perf_counter() - began

    @plugin_entry()
    async def rows(self, size: int):
        return {"rows": table(size)}

    @plugin_entry()
    async def plain(self, text: str):
        return text

    @plugin_entry()
    async def validated(self, params: Search):
        return params.text

    @plugin_entry()
    def threaded(self, text: str):
        return text

    @plugin_entry()
    async def hooked(self, text: str):
        return text

    @before_entry(target="hooked")
    async def check(self, args):
        assert args

    @plugin_entry()
    async def spin(self):
        while True:
            pass
