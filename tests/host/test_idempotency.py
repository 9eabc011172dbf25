import asyncio

import pytest

from nekohost import HostError
from nekohost.host import Run
from nekohost.host.calls import idempotency

BODY = """
count = 0

@plugin_entry()
async def charge(self, fail=False):
    self.count += 1
    while not getattr(self, "open", True):
        await asyncio.sleep(0.01)
    return Err(SdkError("no funds", code="DECLINED")) if fail else self.count

@plugin_entry()
async def gate(self, open=True):
    self.open = open
    return self.count
"""


@pytest.fixture
async def host(plugins, open_host):
    plugins("demo", BODY)
    return await open_host()


def charge(key, timeout=None, **args):
    return Run("demo", "charge", args, idempotency_key=key, timeout=timeout)


async def test_calls_with_one_key_share_one_run_however_they_are_made(host):
    await host.call("demo", "gate", {"open": False})
    first, second = charge("k"), charge("k")
    performing = asyncio.gather(host.calls.perform(first), host.calls.perform(second))
    await asyncio.sleep(0)
    assert host.calls.submit(charge("k")) is first
    assert (await host.calls.perform(charge("k", timeout=0.01))).status == "timeout"
    await host.call("demo", "gate")
    assert (await host.calls.finished(first)).data() == 1
    await performing
    assert (second.id, second.data()) == (first.id, 1)
    assert await host.call("demo", "gate") == 1


async def test_a_key_outlasts_its_runs_place_in_the_history(host):
    calls = host.calls
    paid = await calls.finished(calls.submit(charge("paid")))
    declined = await calls.finished(calls.submit(charge("declined", fail=True)))
    for run in [calls.submit(Run("demo", "gate")) for _ in range(505)]:
        await calls.finished(run)
    for again in (calls.submit(charge("paid")), await calls.perform(charge("paid"))):
        assert (again.id, again.status) == (paid.id, "succeeded")
        with pytest.raises(HostError, match="succeeded, but its result is no longer kept"):
            again.data()
    again = calls.history[calls.submit(charge("declined")).id]
    assert (again.id, again.status, again.error.code) == (declined.id, "failed", "DECLINED")
    assert await host.call("demo", "gate") == 2


async def test_new_keys_are_refused_until_old_ones_expire(host, monkeypatch):
    monkeypatch.setattr(idempotency, "MAX_KEYS", 1)
    await host.calls.perform(charge("old"))
    assert (await host.calls.perform(charge("new"))).error.code == "BUSY"
    assert (await host.calls.perform(charge("old"))).data() == 1
    monkeypatch.setattr(idempotency, "KEPT_SECONDS", -1)
    assert (await host.calls.perform(charge("new"))).data() == 2
