import pytest

from nekohost.host import Run
from support import write_plugin

WORKER = """
arrived = 0

@plugin_entry()
async def echo(self, value=None):
    return Ok(value)

@plugin_entry()
async def fail(self):
    return Err(SdkError("no luck", code="UNLUCKY", details={"tries": 1}))

@plugin_entry()
async def finished(self):
    await self.run_update(progress=0.5)
    return await self.finish(data={"a": 1}, reply=False)

@plugin_entry()
async def meet(self, count):
    self.arrived += 1
    while self.arrived < count:
        await asyncio.sleep(0.01)

@plugin_entry(timeout=0)
async def hang(self):
    try:
        self.logger.info("hanging")
        await asyncio.Future()
    finally:
        self.logger.info("released")

@plugin_entry()
async def bounce(self, left):
    other = "pong" if self.plugin_id == "other" else "other"
    if not left:
        return self.ctx.current_lanlan
    return await self.plugins.call_entry(f"{other}:bounce", {"left": left - 1})
"""


@pytest.fixture
def other(load):
    return load(WORKER, id="other", manifest='name = "Other"\nversion = "2.0.0"')


@pytest.fixture
def sdk(scripted, other):
    return scripted()


def test_plugins_are_listed_and_required(sdk, neko, tmp_path):
    off = write_plugin(tmp_path, id="off", manifest="[plugin_runtime]\nenabled = false")
    neko.do(neko.host.lifecycle.add_folder, off)
    assert sdk("unwrap(await self.plugins.list_ids())") == ["demo", "off", "other"]
    assert sdk("[p['plugin_id'] for p in unwrap(await self.plugins.list(enabled=True))]") == [
        "demo",
        "other",
    ]
    assert sdk("[unwrap(await self.plugins.exists(id)) for id in ('off', 'no')]") == [True, False]
    found = sdk("unwrap(await self.plugins.require_enabled('other'))")
    assert {"name": "Other", "version": "2.0.0", "status": "running"}.items() <= found.items()
    assert "disabled" in sdk.raises("unwrap(await self.plugins.require_enabled('off'))")
    assert "not installed" in sdk.raises("unwrap(await self.plugins.require('no'))")
    assert "not running" in sdk.raises("unwrap(await self.plugins.call_entry('off:any'))")
    found = sdk("await self.ctx.query_plugins({'has_entry': 'echo'})")
    assert [plugin["plugin_id"] for plugin in found["plugins"]] == ["other"]


def test_a_call_gives_the_callees_data_and_one_err_spoils_no_later_call(sdk):
    failure = sdk(
        "e = (await self.plugins.call_entry('other:fail')).error; type(e).__name__, str(e), e.code, e.details"
    )
    assert failure == ["PluginCallError", "no luck", "UNLUCKY", {"tries": 1}]
    assert sdk("v = {1: b'x'}; await self.plugins.call_entry('other:echo', {'value': v}) == Ok(v)")
    assert sdk("await self.plugins.call_entry_json('other:echo') == Ok(None)")
    assert "not a JSON object" in sdk.raises(
        "unwrap(await self.plugins.call_entry_json('other:echo', {'value': 1}))"
    )
    envelope = sdk("unwrap(await self.plugins.call_entry('other:finished'))")
    assert (envelope["success"], envelope["data"]) == (True, {"a": 1})
    for reference in ("other", "other:missing", "nobody:echo", "a:b:c"):
        assert sdk.raises(f"unwrap(await self.plugins.call_entry({reference!r}))").startswith(
            "PluginCallError"
        )
    assert sdk.raises("unwrap(await self.plugins.call_entry('other:echo', timeout=0))").startswith(
        "ValidationError"
    )


def test_calls_run_at_the_same_time(sdk):
    calls = "[self.plugins.call_entry('other:meet', {'count': 50}) for _ in range(50)]"
    assert sdk(f"all(result.is_ok() for result in await asyncio.gather(*{calls}))")


def test_calls_nest_and_re_enter_up_to_the_depth_limit_and_keep_their_character(other, load):
    load(WORKER, id="pong")
    assert other.call("bounce", left=16, _ctx={"lanlan_name": "Mika"}) == "Mika"
    assert "nested more than 16" in other.run("bounce", left=17).error.message


def test_cancelling_or_timing_out_a_call_reaches_the_callee(sdk, other, neko):
    source = "await self.plugins.call_entry('other:hang')"
    run = neko.do(neko.host.calls.submit, Run("demo", "run_snippet", {"source": source}))
    neko.wait_for(lambda: "hanging" in other.logs)
    neko.do(run.cancel)
    neko.wait_for(lambda: "released" in other.logs)
    assert run.status == "canceled"
    assert sdk("(await self.plugins.call_entry('other:hang', timeout=0.3)).error.code") == "TIMEOUT"
    neko.wait_for(lambda: other.logs.count("released") == 2)
