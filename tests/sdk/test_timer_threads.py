"""Timers written for N.E.K.O, which gives each a thread, beside those written for one loop."""

import pytest

from nekohost.worker.timers.analysis import TimerAnalysis
from support import write_plugin

WHERE = """
    @timer_interval(id="where", seconds=3600, auto_start=False)
    async def where(self):
        {}
        return threading.current_thread().name
"""


def test_timers_and_an_entry_hold_one_thread_lock_across_awaits(load, neko):
    module = """
        import functools

        def locked(method):
            @functools.wraps(method)
            async def holding(self, **args):
                with self.guard:
                    return await method(self, **args)
            return holding
    """
    body = """
        guard = threading.Lock()

        async def add(self, key):
            count = unwrap(await self.store.get(key, 0)) + 1
            await self.config.dump()
            await asyncio.sleep(0.005)
            await self.store.set(key, count)
            return count

        @timer_interval(id="market", seconds=0.005)
        async def market(self):
            with self.guard:
                return await self.add("days")

        @timer_interval(id="news", seconds=0.005)
        async def news(self):
            self.guard.acquire()
            try:
                await self.add("news")
            finally:
                self.guard.release()

        @plugin_entry()
        @locked
        async def buy(self):
            return await self.add("shares")
    """
    plugin = load(body, module=module, manifest="[plugin.store]\nenabled = true")
    assert [plugin.call("buy") for _ in range(10)] == list(range(1, 11))
    assert plugin.fire_timer("market") < plugin.fire_timer("market")
    assert any("market has a thread of its own" in line for line in plugin.logs)


def test_entries_answer_while_a_timer_blocks_and_a_stop_waits_for_it(load, neko):
    plugin = load("""
        released = False

        def poll(self):
            self.logger.info("blocking")
            while not self.released:
                time.sleep(0.01)
            time.sleep(0.2)

        @timer_interval(id="tick", seconds=3600)
        async def tick(self):
            self.poll()
            try:
                await asyncio.sleep(60)
            finally:
                self.logger.info("ended")

        @plugin_entry()
        async def release(self):
            self.released = True

        @lifecycle(id="shutdown")
        async def shutdown(self):
            self.logger.info("shut down")
    """)
    neko.wait_for(lambda: "blocking" in plugin.logs)
    plugin.call("release")
    plugin.stop()
    assert plugin.logs[-2:] == ["ended", "shut down"]


def test_a_timer_on_a_thread_outlives_its_errors(load, neko):
    plugin = load("""
        failures = [ValueError("bad"), SystemExit(3), asyncio.CancelledError()]

        @timer_interval(id="tick", seconds=0.01)
        async def tick(self):
            time.sleep(0)
            if self.failures:
                raise self.failures.pop()
            self.logger.info("went on in {}", threading.current_thread().name)
    """)
    neko.wait_for(lambda: "went on in timer" in plugin.logs)


def test_a_timer_that_blocks_still_shares_a_lock_and_a_task_with_entries(load):
    plugin = load("""
        @lifecycle(id="startup")
        async def startup(self):
            self.lock, self.queue = asyncio.Lock(), asyncio.Queue()
            self.task = asyncio.create_task(self.queue.get())

        @timer_interval(id="tick", seconds=3600, auto_start=False)
        async def tick(self):
            time.sleep(0)
            async with self.lock:
                self.queue.put_nowait("shared")
                return await self.task
    """)
    assert plugin.fire_timer("tick") == "shared"


@pytest.mark.parametrize(
    ("choice", "line", "thread"),
    [("thread", "pass", "timer"), ("shared", "time.sleep(0)", "MainThread")],
)
def test_the_manifest_overrides_the_source(load, choice, line, thread):
    plugin = load(WHERE.format(line), manifest=f"[plugin_runtime]\ntimers = '{choice}'")
    assert plugin.fire_timer("where") == thread


@pytest.mark.parametrize(
    ("line", "needs_thread"),
    [
        ("nap(1)", True),
        ("fetch(); await self.store.set('a', 1)", True),
        ("self.web.get('/')", True),
        ("self.done.wait(5)", True),
        ("async with httpx.AsyncClient() as own: await own.get(fetch())", True),
        ("await self.refresh()", True),
        ("self.count += 1", False),
        ("fetch(); self.events['a'].set()", False),
        ("await asyncio.to_thread(fetch)", False),
        ("await asyncio.to_thread(lambda: fetch())", False),
        ("await self.event.wait()", False),
        ("fetch(); self.event.set()", False),
        ("fetch(); await self.client.send()", False),
        ("fetch(); await send()", False),
        ("fetch(); asyncio.create_task(send())", False),
        ("fetch(); self.rows.execute('')", False),
        ("with self.guard: self.count += 1", False),
        ("with self.guard: await self.client.send()", False),
    ],
)
def test_what_in_the_source_gives_a_timer_a_thread(tmp_path, line, needs_thread):
    module = """
        import httpx, requests, sqlite3
        from time import sleep as nap

        def fetch(): return requests.get("/")
        async def send(): await CLIENT.post("/")
    """
    constructor = """
    def __init__(self):
        self.guard, self.done = threading.Lock(), threading.Event()
        self.event: asyncio.Event = asyncio.Event()
        self.web = requests.Session()
        self.rows = sqlite3.connect(":memory:")
        self.events = defaultdict(asyncio.Event)

    @plugin_entry()
    async def refresh(self):
        with self.state_lock:
            await asyncio.sleep(0)
    """
    files = {"unused.py": "print 'no Python'"}
    folder = write_plugin(tmp_path, constructor + WHERE.format(line), module=module, files=files)
    assert bool(TimerAnalysis(folder).reason_for_thread("where")) == needs_thread
