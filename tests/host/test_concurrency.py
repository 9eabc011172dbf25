"""Things that go wrong only when two of them happen at once."""

import asyncio
import sys

import pytest

from nekohost.host import Run
from support import eventually, log_of

CALL_AT_STARTUP = """
@lifecycle(id="startup")
async def up(self):
    self.logger.info("{{}}", await self.plugins.call_entry({!r}))

@plugin_entry()
async def info(self):
    return "info"
"""


async def test_a_startup_may_be_called_back_and_is_refused_by_those_who_wait_for_it(
    plugins, open_host
):
    plugins(
        "hub",
        "@plugin_entry()\nasync def register(self): return await self.plugins.call_entry('member:info')",
    )
    plugins("member", CALL_AT_STARTUP.format("hub:register"))
    plugins("base", CALL_AT_STARTUP.format("addon:info"))
    plugins("addon", manifest='dependencies = ["base"]')
    host = await open_host()
    assert {plugin.status for plugin in host.plugins} == {"running"}
    assert log_of(host.plugins["member"]) == ["Ok(value='info')"]
    assert "starts only after 'base'" in log_of(host.plugins["base"])[0]


async def test_a_restart_that_dies_in_startup_is_tried_again(plugins, open_host):
    body = """
        @lifecycle(id="startup")
        def up(self):
            self.life = len(list(self.data_path().glob("life*")))
            self.data_path(f"life{self.life}").touch()
            if self.life == 1:
                os._exit(1)

        @plugin_entry()
        def die(self): os._exit(1)

        @plugin_entry()
        def which(self): return self.life
    """
    plugins("cat", body)
    host = await open_host()
    await host.calls.perform(Run("cat", "die"))
    await eventually(lambda: host.plugins["cat"].status == "running")
    assert await host.call("cat", "which") == 2


async def test_a_stop_lets_a_plain_function_finish_its_write(plugins, open_host):
    plugins(
        "slow",
        "@plugin_entry()\ndef write(self): print('in'); time.sleep(0.3); self.logger.info('written')",
    )
    host = await open_host()
    run = host.calls.submit(Run("slow", "write"))
    await eventually(lambda: log_of(host.plugins["slow"]))
    await host.stop("slow")
    assert log_of(host.plugins["slow"]) == ["in", "written"]
    assert run.error.message == "Execution cancelled: plugin 'slow' was stopped or reloaded"


async def test_config_change_sees_a_change_that_the_plugins_own_write_overtook(plugins, open_host):
    body = """
        @lifecycle(id="config_change")
        async def changed(self, new_config):
            self.logger.info("v={}", new_config["v"])
            while await self.config.base_get("v") != 2:
                pass
            await self.config.set("own", 1)
    """
    plugins("demo", body)
    host = await open_host()
    first = asyncio.create_task(host.update_config("demo", {"v": 1}))
    await eventually(lambda: log_of(host.plugins["demo"]))
    await asyncio.gather(first, host.update_config("demo", {"v": 2}))
    assert log_of(host.plugins["demo"]) == ["v=1", "v=2"]


def test_many_sessions_write_at_once(scripted):
    sdk = scripted(manifest="database.enabled = true")
    count = sdk("""
        async def run(statement):
            async with unwrap(await self.db.session()) as session:
                rows = (await session.execute(statement)).fetchall()
                await session.commit()
                return rows
        await run("CREATE TABLE t (n)")
        await asyncio.gather(*(run("INSERT INTO t VALUES (1)") for _ in range(40)))
        len(await run("SELECT * FROM t"))
    """)
    assert count == 40


def test_a_task_that_outlives_its_call_is_nested_in_nothing(load, neko):
    plugin = load("""
        @plugin_entry()
        async def again(self, left):
            self.logger.info("{} left", left)
            if left:
                self.task = asyncio.create_task(self.plugins.call_entry("demo:again", {"left": left - 1}))
    """)
    plugin.call("again", left=40)
    neko.wait_for(lambda: "0 left" in plugin.logs)


def test_the_timers_of_a_router_that_is_mounted_late_tick_through_its_changes(scripted, neko):
    module = """
        class Ticker(PluginRouter):
            ticks = 0
            @timer_interval(id="t", seconds=0.01)
            async def tick(self): self.ticks += 1
    """
    sdk = scripted(module=module)
    sdk("self.include_router(router := Ticker(prefix='p_'))")
    neko.wait_for(lambda: sdk("router.ticks"))
    seen = sdk("await router.add_entry('extra', print); router.ticks")
    neko.wait_for(lambda: sdk("router.ticks") > seen + 2)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timers")
def test_a_signal_handler_may_log_while_a_large_result_is_being_sent(scripted):
    sdk = scripted()
    source = """
        import signal
        signal.signal(signal.SIGALRM, lambda *_: self.logger.info("tick"))
        signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
        "x" * 20_000_000
    """
    assert len(sdk(source)) == 20_000_000
    sdk("signal.setitimer(signal.ITIMER_REAL, 0)")
    assert "tick" in sdk.plugin.logs
