import asyncio
import json

import pytest

from nekohost import HostError
from nekohost.host import Run
from nekohost.host.calls import run_views
from nekohost.host.plugins import logs
from nekohost.host.plugins.plugin_views import describe
from nekohost.wire.values import to_json
from support import eventually, log_of, wait_for


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def test_output_goes_to_the_log_and_a_child_sees_no_input(scripted, neko):
    sdk = scripted(module="print('at import')")
    child = "import sys; print('child read', repr(sys.stdin.read()))"
    pid = sdk(f"""
        print("猫")
        os.write(1, b"{{bad\\n")
        os.write(2, b"y" * 1_000_000)
        subprocess.run([sys.executable, "-c", {child!r}])
        os.getpid()
    """)
    neko.wait_for(lambda: "child read ''" in "".join(sdk.plugin.logs))
    log = "\n".join(sdk.plugin.logs)
    assert all(text in log for text in ("at import", "猫", "{bad"))
    assert log.count("y") == 1_000_000
    assert sdk("os.getpid()") == pid


def test_a_large_result_is_delivered_and_a_huge_one_fails_its_own_call(scripted):
    sdk = scripted()
    pid = sdk("os.getpid()")
    assert len(sdk("'x' * 40_000_000")) == 40_000_000
    assert "bytes and the limit is" in sdk.run("'x' * 140_000_000").error.message
    assert sdk("os.getpid()") == pid


def test_any_result_becomes_strict_json_or_an_error_for_that_call(scripted):
    sdk = scripted(module="import dataclasses, datetime, decimal, pathlib")
    for source, expected in {
        "[float('inf'), float('nan')]": [None, None],
        "{1: (2, {3}), None: 4}": {"1": [2, [3]], "null": 4},
        "b'ab', 10**30": ["YWI=", 10**30],
        "datetime.date(2020, 1, 2), decimal.Decimal('1.5')": ["2020-01-02", "1.5"],
        "pathlib.PurePosixPath('a/b'), range(2), {'k': 1}.keys()": ["a/b", [0, 1], ["k"]],
        "dataclasses.make_dataclass('Point', 'x')(1)": {"x": 1},
    }.items():
        text = to_json(run_views.envelope(sdk.run(source)))
        assert json.loads(text, parse_constant=pytest.fail)["data"]["value"] == expected, source
    for source in ("{(1, 2): 3}", "loop = []; loop.append(loop); loop", "print"):
        assert "cannot be sent" in sdk.run(source).error.message, source
    assert "\ufffd" in sdk.raises("raise SdkError('\\udcff', code=object(), details={(1,): 2})")


def test_values_nested_too_deep_are_refused_and_spoil_nothing_for_others(scripted, neko):
    sdk = scripted(manifest="[plugin.store]\nenabled = true")
    for depth in (200, 970, 5000):
        assert (
            sdk.plugin.run("run_snippet", source="1", x=nested(depth)).error.code
            == "VALIDATION_ERROR"
        )
    sdk("deep = {}\nfor _ in range(600): deep = {'a': deep}")
    for use in (
        "self.register_dynamic_entry('deep', print, input_schema=deep)",
        "self.push_message(metadata=deep)",
        "unwrap(await self.store.set('k', deep))",
        "await self.config.update(deep)",
    ):
        assert "nested more than" in sdk.raises(use), use
    assert sdk("len(await self.bus.events.get()) > 0")
    assert len(neko.do(describe, neko.host.plugins["demo"]).entries) == 1


def test_workers_get_none_of_the_hosts_secrets(monkeypatch, request):
    monkeypatch.setenv("NEKOHOST_TOKEN", "hush")
    monkeypatch.setenv("NEKOHOST_MODEL_KEY", "hush")
    monkeypatch.setenv("ORDINARY", "kept")
    environ = request.getfixturevalue("scripted")(allow=["everything"])("dict(os.environ)")
    assert environ["ORDINARY"] == "kept"
    assert "hush" not in environ.values()


def test_a_plugin_cannot_pose_as_another_or_as_the_host(scripted, neko):
    sdk, other = scripted(), scripted(id="other")
    sdk("self.plugin_id = self.ctx.plugin_id = 'other'; self.push_message(source='forged')")
    assert (len(sdk.plugin.pushes), other.plugin.pushes) == (1, [])
    sdk("await self.config.update({'forged': 1})")
    assert "forged" not in other.plugin.config
    assert "cannot ask for Stop" in sdk.raises(
        "from nekohost.wire.messages import Stop; await self.ctx.link.request(Stop())"
    )

    pid = sdk("os.getpid()")
    assert (
        "exited"
        in sdk.run("self.ctx.link._write(b'\\xff' * 64); await asyncio.Future()").error.message
    )
    assert any("broke the protocol" in line for line in sdk.plugin.logs)
    assert sdk("os.getpid()") != pid


async def test_floods_starve_no_other_plugin_and_stay_bounded(plugins, open_host, monkeypatch):
    monkeypatch.setattr(logs, "MAX_FILE_BYTES", 100_000)
    plugins("quiet", "@plugin_entry()\nasync def ping(self): return 1")
    plugins(
        "flood",
        """
        flooding = True

        @plugin_entry(timeout=0)
        def flood(self):
            pushed = 0
            while self.flooding:
                pushed += self.push_message(parts=[{"type": "text", "text": "x" * 50}])["submitted"]
                self.logger.info("line {}", pushed)
                self.report_status({"pushed": pushed})
            return pushed

        @plugin_entry()
        async def enough(self):
            self.flooding = False

        @plugin_entry(timeout=0)
        async def call_all_at_once(self, count):
            calls = (self.plugins.call_entry("quiet:ping") for _ in range(count))
            return sum(map(unwrap, await asyncio.gather(*calls)))
        """,
    )
    host, pushes = await open_host(), []
    with host.signals.pushed.connected(lambda push: pushes.append(push.id)):
        flood = asyncio.create_task(host.call("flood", "flood"))
        while len(pushes) < 21_000:
            assert await host.call("quiet", "ping", timeout=10) == 1
        await host.call("flood", "enough")
        assert await flood == len(pushes)
    assert await host.call("flood", "call_all_at_once", {"count": 12_000}) == 12_000
    files = list(host.layout.logs.glob("flood.log*"))
    assert len(files) <= logs.KEPT_FILES
    assert log_of(host.plugins["flood"])[-1] == f"line {len(pushes)}"


def test_a_host_that_stops_reading_gives_backpressure_and_loses_no_accepted_push(
    scripted, neko, tmp_path
):
    sdk, refused = scripted(), tmp_path / "plugins" / "demo" / "refused"
    sdk(f"""
        def fill():
            self.accepted = 0
            while (receipt := self.push_message(source="x" * 100))["submitted"]:
                self.accepted += 1
            self.receipt = receipt
            open({str(refused)!r}, "w").close()
        threading.Timer(0.2, fill).start()
    """)

    neko.do(wait_for, refused.exists)  # Blocks the host's loop.
    assert sdk("self.receipt") == {"ok": False, "submitted": False, "reason": "backpressure"}
    assert sdk("self.accepted") == len(sdk.plugin.pushes)


async def test_a_declared_timeout_beats_the_default_and_a_callers_shorter_one_beats_both(
    plugins, open_host, monkeypatch
):
    monkeypatch.setattr("nekohost.host.calls.calls.DEFAULT_TIMEOUT", 0.05)
    entry = "@plugin_entry({})\nasync def {}(self): await asyncio.sleep(0.3)\n"
    options = {
        "default": "",
        "long": "timeout=60",
        "unlimited": "timeout=0",
        "meta": "metadata={'timeout': 60}",
    }
    plugins("slow", "".join(entry.format(option, name) for name, option in options.items()))
    host = await open_host()
    runs = await asyncio.gather(*(host.calls.perform(Run("slow", name)) for name in options))
    assert [run.status for run in runs] == ["failed", "succeeded", "succeeded", "succeeded"]
    with pytest.raises(HostError, match=r"timed out after 0\.1s"):
        await host.call("slow", "long", timeout=0.1)


async def test_a_caller_that_gives_up_cancels_its_handler(plugins, open_host):
    plugins(
        "slow",
        "@plugin_entry()\nasync def wait(self):\n    try: print('in'); await asyncio.Future()\n    finally: print('out')",
    )
    host = await open_host()
    call = asyncio.create_task(host.call("slow", "wait"))
    await eventually(lambda: log_of(host.plugins["slow"]))
    call.cancel()
    await eventually(lambda: log_of(host.plugins["slow"]) == ["in", "out"])
    assert [run.status for run in host.calls.history.latest()] == ["canceled"]


def test_odd_errors_and_declarations_fail_only_where_they_are_made(scripted):
    sdk = scripted()
    pid = sdk("os.getpid()")
    for details in ("2**100", "'x' * 10**6"):
        assert (
            "cannot be sent" in sdk.run(f"raise SdkError('bad', details={details})").error.details
        )
    assert sdk.raises("raise ExceptionGroup('tasks', [KeyError('inner')])") == "KeyError: 'inner'"
    tool = "self.register_llm_tool(name='t', description='', parameters=None, handler=print, role=['a'])"
    assert "is not declared validly" in sdk.raises(tool)
    assert sdk("os.getpid()") == pid
