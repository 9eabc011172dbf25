import asyncio
import sys

import psutil
import pytest

from nekohost import Host, HostError
from nekohost.host import Run
from nekohost.host.running import supervisor, worker
from support import eventually, is_alive, log_of, wait_for

VICTIM = """
@plugin_entry()
async def pid(self):
    return os.getpid()

@plugin_entry(timeout=0)
async def wait(self):
    self.logger.info("waiting")
    await asyncio.Future()

@plugin_entry()
async def die(self):
    self.push_message(source="last words")
    os._exit(7)

@plugin_entry()
def sleepers(self):
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    return [subprocess.Popen(command, start_new_session=own).pid for own in (False, True)]

@plugin_entry(timeout=0)
async def block(self):
    time.sleep(3600)  # the blocking line

@plugin_entry(timeout=0.1)
async def hold_the_interpreter(self):
    import re
    re.match("(a+)+$", "a" * 99 + "b")
"""


@pytest.fixture
async def host(plugins, open_host):
    plugins("victim", VICTIM)
    plugins("victim_too", VICTIM)
    return await open_host()


async def test_a_death_fails_pending_calls_and_the_next_call_finds_a_new_process(host):
    first, bystander = await host.call("victim", "pid"), await host.call("victim_too", "pid")
    waiting = host.calls.submit(Run("victim", "wait"))
    pushes = []
    with (
        host.signals.pushed.connected(pushes.append),
        pytest.raises(HostError, match="exited") as death,
    ):
        await host.call("victim", "die")
    assert death.value.code == (await host.calls.finished(waiting)).error.code == "NOT_READY"
    assert [push.message.source for push in pushes] == ["last words"]
    assert await host.call("victim", "pid") != first
    assert any("exited with status 7" in line for line in log_of(host.plugins["victim"]))
    assert await host.call("victim_too", "pid") == bystander


async def test_a_crash_loop_ends_in_a_visible_state_from_which_it_can_be_started(
    plugins, open_host, monkeypatch
):
    monkeypatch.setattr(supervisor, "RESTART_DELAYS", (0, 0.01))
    folder = plugins(
        "loop", "@timer_interval(id='t', seconds=9)\ndef tick(self): time.sleep(0.1); os._exit(1)"
    )
    host = await open_host()
    plugin = host.plugins["loop"]
    await eventually(lambda: plugin.problem and "3 times in a row" in plugin.problem.message)
    assert (plugin.status, plugin.link.pid) == ("crashed", None)
    plugins(folder.name, VICTIM)
    await host.start("loop")
    assert is_alive(await host.call("loop", "pid"))


@pytest.mark.parametrize("action", ["stop", "reload"])
async def test_stopping_a_plugin_ends_the_processes_that_it_started(host, action):
    tree = [await host.call("victim", "pid"), *await host.call("victim", "sleepers")]
    assert all(map(is_alive, tree))
    await getattr(host, action)("victim")
    await eventually(lambda: not any(map(is_alive, tree)))


async def test_calls_made_during_reloads_wait_and_none_is_refused(host):
    async def call_repeatedly():
        outcomes = set()
        while not reloading.done():
            outcomes.add((await host.calls.perform(Run("victim", "pid"))).status)
        return outcomes

    reloading = asyncio.gather(*(host.reload("victim") for _ in range(5)))
    assert await call_repeatedly() <= {"succeeded", "canceled"}
    await reloading


async def test_a_blocked_loop_is_shown_with_its_line_and_can_be_stopped_alone(host, monkeypatch):
    monkeypatch.setattr(worker, "SHUTDOWN_SECONDS", 0.1)
    plugin = host.plugins["victim"]
    blocked = host.calls.submit(Run("victim", "block"))
    await eventually(lambda: plugin.status == "unresponsive")
    assert "time.sleep(3600)  # the blocking line" in plugin.problem.traceback
    assert is_alive(await host.call("victim_too", "pid"))
    pid = plugin.link.pid
    await host.stop("victim")
    assert not is_alive(pid)
    assert "was stopped before it answered" in (await host.calls.finished(blocked)).error.message


async def test_a_plugin_that_holds_its_interpreter_is_found_out_by_a_timeout(host, monkeypatch):
    monkeypatch.setattr(worker, "SHUTDOWN_SECONDS", 0.1)
    monkeypatch.setattr("nekohost.host.running.responsiveness.PING_SECONDS", 0.1)
    with pytest.raises(HostError, match="timed out"):
        await host.call("victim", "hold_the_interpreter")
    await eventually(lambda: host.plugins["victim"].status == "unresponsive")
    await host.reload("victim")
    assert host.plugins["victim"].status == "running"


async def test_each_way_that_a_startup_can_go_has_its_own_state(plugins, open_host):
    raising = "@lifecycle(id='startup')\ndef up(self): raise KeyError('no key')\n" + VICTIM
    plugins("warns", raising)
    plugins("fails", raising, runtime="startup_failure = 'fail'")
    plugins("ignores", raising, runtime="startup_failure = 'ignore'")
    plugins("exits", module="print('goodbye', flush=True); os._exit(2)")
    plugins("slow_timer", "@timer_interval(id='t', seconds=1)\ndef tick(self): time.sleep(60)")
    host = await open_host()
    states = {plugin.id: (plugin.status, bool(plugin.problem)) for plugin in host.plugins}
    assert states == {
        "warns": ("running", True),
        "fails": ("start_failed", True),
        "ignores": ("running", False),
        "exits": ("start_failed", True),
        "slow_timer": ("running", False),
    }
    assert "KeyError: 'no key'" in host.plugins["warns"].problem.traceback
    assert is_alive(await host.call("warns", "pid"))
    assert "goodbye" in host.plugins["exits"].problem.traceback


async def test_a_startup_that_outlasts_its_timeout_is_ended(plugins, open_host):
    host = await open_host(plugins("demo"))
    plugin = host.plugins["demo"]
    first = plugin.link.pid
    hanging = "@lifecycle(id='startup')\nasync def up(self): await asyncio.Future()"
    plugins("demo", hanging, runtime="timeout = 3")
    reloading = asyncio.create_task(host.reload("demo"))
    pid = await eventually(lambda: plugin.link.pid != first and plugin.link.pid)
    with pytest.raises(HostError, match="did not start within 3 s"):
        await reloading
    assert (plugin.status, is_alive(pid)) == ("start_failed", False)


async def test_a_plugin_can_be_stopped_in_the_middle_of_its_startup(plugins, tmp_path):
    body = "@lifecycle(id='startup')\nasync def up(self): self.logger.info('in'); await asyncio.Future()"
    host = Host(plugins("hangs", body, runtime="timeout = 300"), data=tmp_path / "data")
    await host.open()
    try:
        plugin = host.plugins["hangs"]
        await eventually(lambda: log_of(plugin))
        pid = plugin.link.pid
        await host.stop("hangs")
        assert (plugin.status, is_alive(pid)) == ("stopped", False)
    finally:
        await host.close()


async def test_a_plugin_over_its_memory_limit_is_restarted_with_the_reason(plugins, open_host):
    plugins(
        "hog",
        "@plugin_entry()\nasync def grow(self): self.x = b'x' * 300_000_000; await asyncio.Future()",
    )
    host = await open_host()
    await host.set_preference("hog", memory_limit_mb=200)
    with pytest.raises(HostError, match="over its memory limit of 200 MB"):
        await host.call("hog", "grow")
    await host.plugins["hog"].settled()
    assert host.plugins["hog"].status == "running"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork server")
async def test_plugins_come_back_after_the_fork_server_is_killed(host):
    first = await host.call("victim", "pid")
    psutil.Process(first).parent().kill()
    await eventually(lambda: host.plugins["victim"].link.pid not in (None, first))
    assert is_alive(await host.call("victim", "pid"))
    assert not is_alive(first)


async def test_a_second_host_on_the_same_data_folder_is_refused(host):
    with pytest.raises(HostError, match="Another host is using"):
        async with Host(data=host.layout.root):
            pass
    assert is_alive(await host.call("victim", "pid"))


@pytest.mark.skipif(sys.platform == "win32", reason="A reset discards what Windows has received")
async def test_last_words_arrive_though_the_host_first_writes_to_the_dead_process(host):
    pid, pushes = await host.call("victim", "pid"), []
    with host.signals.pushed.connected(pushes.append):
        dying = host.calls.submit(Run("victim", "die"))
        await asyncio.sleep(0)
        wait_for(lambda: not is_alive(pid))  # Blocks the host, so that it reads nothing yet.
        await host.calls.perform(Run("victim", "pid"))
        await host.calls.finished(dying)
    assert [push.message.source for push in pushes] == ["last words"]
