"""What an AI may run unasked, also by way of another plugin."""

import asyncio

import pytest

from nekohost import HostError
from nekohost.host import Run
from nekohost.host.calls import approvals
from nekohost.host.calls.callers import HTTP, MCP, MODEL, Caller, CallerKind

TOOLS = """
@plugin_entry()
async def plain(self): return "done"

@llm_tool(name="forget_all")
@ui.action(tone="danger")
@plugin_entry(timeout=0.5)
async def wipe(self, password=""): return "wiped"

@plugin_entry(timeout=0.5)
async def relay(self, to): return await self.plugins.call_entry(to)

@plugin_entry()
async def relay_later(self, to):
    self.go = asyncio.Event()
    async def later():
        await self.go.wait()
        return await self.plugins.call_entry(to)
    self.later = asyncio.create_task(later())

@plugin_entry()
async def relay_now(self):
    self.go.set()
    return await self.later

@plugin_entry()
async def linger(self): await asyncio.Event().wait()
"""


def pushed_by(*plugin_ids):
    return Caller(CallerKind.MODEL, pushers=frozenset(plugin_ids))


class Ai:
    def __init__(self, neko):
        self.neko, self.host = neko, neko.host

    def begin(self, caller, reference, **args):
        """The run, and the approval that it waits for if it does."""
        run = self.neko.do(self.host.calls.submit, Run(*reference.split(":"), args, caller))
        self.neko.wait_for(lambda: run.finished_at or self.host.approvals.waiting)
        return run, next(iter(self.host.approvals.waiting.values()), None)

    def answer(self, run, approval, **answer):
        self.neko.do(self.host.approvals.answer, approval.id, **answer)
        return self.neko.do(self.host.calls.finished, run).data()

    def outcome(self, caller, reference, **args):
        run, approval = self.begin(caller, reference, **args)
        if approval is None:
            return "denied" if run.error else "ran"
        self.answer(run, approval, allow=True)
        return "asked"


@pytest.fixture
def ai(neko, load):
    load(TOOLS, id="feed", allow=["call=notes"])
    load(TOOLS, id="notes")
    return Ai(neko)


def test_by_default_dangerous_tools_ask_and_a_push_reaches_only_its_own_plugin(ai):
    cases = [
        (MODEL, "notes:plain", "ran"),
        (MODEL, "notes:wipe", "asked"),
        (MODEL, "notes:__llm_tool__forget_all", "asked"),
        (pushed_by("feed"), "feed:plain", "ran"),
        (pushed_by("feed"), "feed:wipe", "asked"),
        (pushed_by("feed"), "notes:plain", "asked"),
        (pushed_by("feed", "notes"), "notes:plain", "asked"),
        (MCP, "notes:wipe", "ran"),
        (HTTP, "notes:wipe", "ran"),
    ]
    assert [(*case[:2], ai.outcome(*case[:2])) for case in cases] == cases


def test_a_call_through_another_plugin_is_asked_about_in_the_same_way(ai):
    cases = [
        (MODEL, "notes:wipe", "asked"),
        (MODEL, "feed:wipe", "asked"),
        (MODEL, "notes:plain", "ran"),
        (pushed_by("feed"), "notes:plain", "asked"),
        (HTTP, "notes:wipe", "ran"),
    ]
    assert [(who, to, ai.outcome(who, "feed:relay", to=to)) for who, to, _ in cases] == cases


def test_the_users_settings_win_and_hold_for_mcp_clients_too(ai):
    ai.neko.do(ai.host.set_preference, "notes", approval="ask", tool_approvals={"wipe": "deny"})
    for caller in (MODEL, MCP):
        assert ai.outcome(caller, "notes:plain") == "asked"
        assert ai.outcome(caller, "notes:__llm_tool__forget_all") == "denied"
        assert ai.outcome(caller, "feed:relay", to="notes:wipe") == "denied"

    ai.neko.do(ai.host.set_preference, "feed", approval="allow")
    assert ai.outcome(pushed_by("notes"), "feed:wipe") == "ran"


def test_no_is_for_one_call_and_always_is_remembered(ai):
    with pytest.raises(HostError, match="The user said no") as refusal:
        ai.answer(*ai.begin(MODEL, "notes:wipe"), allow=False)
    assert refusal.value.code == "CALL_NOT_APPROVED"

    run, approval = ai.begin(MODEL, "notes:wipe")
    assert ai.answer(run, approval, allow=True, always=True) == "wiped"
    assert ai.outcome(MODEL, "notes:wipe") == "ran"
    with pytest.raises(HostError, match="no longer waiting"):
        ai.answer(run, approval, allow=True)


def test_the_wait_counts_against_no_timeout_and_ends_as_a_refusal(ai, monkeypatch):
    monkeypatch.setattr(approvals, "ANSWER_SECONDS", 1)  # Twice the timeout of both entries.

    run, _ = ai.begin(MODEL, "feed:relay", to="notes:wipe")

    assert "did not answer" in ai.neko.do(ai.host.calls.finished, run).error.message


def test_a_call_that_is_cancelled_no_longer_waits_and_shows_no_secret_meanwhile(ai):
    run, approval = ai.begin(MODEL, "notes:wipe", password="hunter22")
    assert b"hunter22" not in approval.run.encoded_args

    ai.neko.do(run.cancel)

    assert ai.neko.do(ai.host.calls.finished, run).status == "canceled"
    assert ai.host.approvals.waiting == {}


def test_a_task_that_outlives_the_models_call_still_acts_for_the_model(ai):
    ai.neko.do(ai.host.set_preference, "notes", tool_approvals={"wipe": "deny"})
    assert ai.outcome(MODEL, "feed:relay_later", to="notes:wipe") == "ran"
    assert ai.outcome(HTTP, "feed:relay_now") == "denied"


def test_the_users_own_call_is_not_taken_for_the_models_beside_it(ai):
    lingering = ai.neko.do(ai.host.calls.submit, Run("feed", "linger", {}, MODEL))
    ai.neko.wait_for(lambda: lingering.started_at)
    assert ai.outcome(HTTP, "feed:relay", to="notes:wipe") == "ran"
    ai.neko.do(lingering.cancel)


def test_a_question_ends_when_its_plugin_stops(ai):
    run, approval = ai.begin(MODEL, "notes:wipe")
    ai.neko.do(ai.host.stop, "notes")
    assert ai.neko.do(ai.host.calls.finished, run).status == "canceled"
    with pytest.raises(HostError, match="no longer waiting"):
        ai.answer(run, approval, allow=True, always=True)


def test_two_lasting_answers_at_once_are_both_kept(ai):
    ai.neko.do(ai.host.set_preference, "notes", approval="ask")
    for entry_id in ("plain", "wipe"):
        ai.neko.do(ai.host.calls.submit, Run("notes", entry_id, {}, MODEL))
    waiting = ai.host.approvals.waiting
    ai.neko.wait_for(lambda: len(waiting) == 2)

    async def deny_both():
        await asyncio.gather(
            *(ai.host.approvals.answer(id, allow=False, always=True) for id in waiting)
        )

    ai.neko.do(deny_both)
    assert ai.host.plugins["notes"].preference.tool_approvals == {"plain": "deny", "wipe": "deny"}


def test_a_key_is_not_spent_on_a_call_that_never_ran(ai):
    def call():
        return ai.neko.do(ai.host.calls.perform, Run("notes", "plain", idempotency_key="once"))

    ai.neko.do(ai.host.stop, "notes")
    assert call().error.code == "NOT_READY"
    ai.neko.do(ai.host.start, "notes")
    assert (call().data(), call().id) == ("done", call().id)
