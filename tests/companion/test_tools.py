import base64
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from companion.provider import calls, image, images_in, results_in, says, tool_names
from nekohost.support.tokens import count_tokens
from support import wait_for


def test_a_call_goes_to_the_plugin_and_only_its_declared_fields_come_back(chat, provider, load):
    plugin = load("""
        @plugin_entry(description=tr("d", default="Look it up"), llm_result_fields=["summary"])
        async def search(self, ids: list[int], code: str, _ctx):
            assert _ctx["latest_user_request"]  # Naming it gives the plugin the right to it.
            self.report_status({"ids": ids, "code": code, **_ctx})
            return Ok({"summary": "Found, {MASTER_NAME}", "raw": "private"})
    """)
    arguments = {"ids": "[1,2]", "code": "123", "_ctx": {"lanlan_name": "Forged"}}
    provider.script(calls(("demo__search", arguments), text="Looking."), says("Done."))
    assert chat.say("find it") == "Looking.\n\nDone."

    [tool] = provider.last["tools"]
    assert tool["function"]["description"] == "[demo] Look it up"
    request, result = provider.last["messages"][2:]
    assert (request["content"], request["tool_calls"][0]["id"]) == ("Looking.", "call_0")
    assert result == {
        "role": "tool",
        "content": '{"summary":"Found, Ada"}',
        "tool_call_id": "call_0",
    }
    seen = {key: value for key, value in plugin.status.items() if key != "run_id"}
    assert seen == {
        "ids": [1, 2],
        "code": "123",
        "lanlan_name": "Mika",
        "conversation_id": "default",
        "latest_user_request": "find it",
    }


def test_hidden_and_passive_entries_are_neither_offered_nor_callable(chat, provider, load):
    body = """
        @plugin_entry()
        async def plain(self): return 1
        @plugin_entry(metadata={"agent_hidden": True})
        async def hidden(self): return 1
        @plugin_entry(metadata={"agent_auto": False})
        async def manual(self): return 1
        @llm_tool(name="%s_both")
        @plugin_entry(llm_result_fields=["shown"])
        async def both(self): return {"shown": 1, "raw": 2}
        @llm_tool(role="Someone else")
        async def foreign(self): return 1
    """
    load(body % "open", id="open")
    load(body % "quiet", id="quiet", manifest="passive = true")
    provider.script(calls(("open__hidden", {}), ("quiet__plain", {}), ("quiet_both", {})))
    chat.say("go")
    assert tool_names(provider.last) == ["open__plain", "open_both", "quiet_both"]
    hidden, passive, both = results_in(provider.last)
    assert "TOOL_NOT_REGISTERED" in hidden
    assert "TOOL_NOT_REGISTERED" in passive
    assert both == '{"shown":1}'


def test_awkward_ids_get_valid_stable_names_that_route_back(chat, provider, load):
    body = """
        @lifecycle(id="startup")
        async def start(self):
            for id in ["a.b", "a_b", "天気", "時間", "1st", "x" * 80, "search"]:
                self.register_dynamic_entry(id, lambda id=id: f"{self.plugin_id}:{id}")
        @llm_tool()
        async def shared(self): return f"{self.plugin_id}:shared"
    """
    load(body, id="1one")
    two = load(body, id="two")
    chat.say("list")
    names = tool_names(provider.last)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in names)
    provider.script(calls(*[(name, {}) for name in names]))
    chat.say("call")
    assert len({each for each in results_in(provider.last) if "error" not in each}) == 16

    two.stop()
    chat.say("list")
    assert tool_names(provider.last) == names[:8]


def test_the_model_is_told_of_each_kind_of_failure(chat, provider, load):
    load("""
        @plugin_entry()
        async def refuse(self, n: int = 0): return Err(SdkError("no funds", code="BROKE"))
        @llm_tool(timeout=0.05)
        async def slow(self): await asyncio.sleep(30)
        @llm_tool()
        async def enveloped(self): return {"output": "bad page", "is_error": True}
    """)
    load("@llm_tool()\nasync def gone(self): pass", id="stopped").stop()
    attempts = [("demo__refuse", {}), ("slow", {}), ("gone", {}), ("demo__refuse", {"n": "x"})]
    provider.script(
        calls(*attempts, ("demo__refuse", '{"n": '), ("no such", "[]"), ("enveloped", ""))
    )
    chat.say("go")

    *results, enveloped = map(json.loads, results_in(provider.last))
    codes = [result["output"]["code"] for result in results if result["is_error"]]
    assert codes == ["BROKE", "TOOL_TIMEOUT", "PLUGIN_NOT_RUNNING", *["VALIDATION_ERROR"] * 3]
    assert results[0]["output"]["error"] == "no funds"
    assert enveloped == {"output": "bad page", "is_error": True}
    recorded = provider.last["messages"][2]["tool_calls"]
    assert recorded[5]["function"] == {"name": "unknown", "arguments": "{}"}
    assert {item["status"] for item in chat.items("tool")} == {"failed"}


@pytest.mark.parametrize(
    ("options", "speaks", "knows"),
    [({}, True, True), ({"reply": False}, False, False), ({"delivery": "passive"}, False, True)],
)
def test_delivery_decides_whether_the_character_speaks(
    chat, provider, load, options, speaks, knows
):
    load("""
        @plugin_entry()
        async def save(self, **options):
            del options["_ctx"]
            return await self.finish(data={"summary": "stored"}, **options)
    """)
    provider.script(calls(("demo__save", options)))
    assert chat.say("save it") == ("ok" if speaks else "")
    chat.say("well?")
    assert ("stored" in results_in(provider.last)[0]) == knows
    roles = [message["role"] for message in provider.last["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]


def test_progress_shows_and_stop_cancels_the_handler(chat, provider, load):
    plugin = load("""
        @plugin_entry(name="Download")
        async def download(self):
            try:
                await self.run_update(progress=0.5, message="halfway")
                await asyncio.sleep(30)
            finally:
                self.report_status({"cleaned": True})
    """)
    provider.script(calls(("demo__download", {}), ("demo__download", {})))
    with ThreadPoolExecutor() as threads:
        threads.submit(chat.say, "get it")
        wait_for(lambda: chat.texts("tool") == ["halfway"])
        assert (chat.items("tool")[0]["title"], chat.items("tool")[0]["progress"]) == (
            "Download",
            0.5,
        )
        chat.stop()
    wait_for(lambda: plugin.status)
    chat.say("sorry")
    assert ["stopped" in result for result in results_in(provider.last)] == [True, True]


def test_huge_results_are_cut_to_the_context(chat, provider, load):
    load("@plugin_entry()\nasync def dump(self): return 'x' * 1_000_000")
    provider.script(calls(*[("demo__dump", {})] * 8))
    chat.say("go")
    assert ["Cut short" in result for result in results_in(provider.last)] == [True] * 8
    assert count_tokens(json.dumps(provider.last)) <= 16_200


def test_a_turn_with_huge_results_is_still_remembered(chat, provider, load):
    load("@plugin_entry()\nasync def dump(self): return 'x' * 20_000")
    provider.script(calls(*[("demo__dump", {})] * 4), says("It is all x."))
    chat.say("go")
    chat.say("what did you say?")
    assert provider.last["messages"][-2]["content"] == "It is all x."
    assert count_tokens(json.dumps(provider.last)) <= 16_200


def test_exports_that_are_meant_for_the_model_reach_it_filtered(chat, provider, load):
    load("""
        @plugin_entry(llm_result_fields=["summary"])
        async def work(self, delivery: str):
            found = {"summary": "For {MASTER_NAME}", "raw": "private"}
            await self.export_push(export_type="text", text="private")
            await self.export_push(export_type="text", text="private", reply=False)
            await self.export_push(export_type="json", json_data=found, delivery=delivery)
            return await self.finish(data={"summary": "private"}, reply=False)
    """)
    for delivery, reply in [("passive", ""), ("proactive", "ok")]:
        provider.script(calls(("demo__work", {"delivery": delivery})))
        assert chat.say("go") == reply
    exported = [json.loads(result)["exports"] for result in results_in(provider.last)]
    assert exported == [[{"json": {"summary": "For Ada"}}]] * 2
    assert "private" not in str(provider.last)


def test_a_result_of_the_kind_event_is_told_as_one(chat, provider, load):
    load("""
        @plugin_entry(metadata={"result_kind": "event"})
        async def news(self, agent: dict):
            return await self.finish(data="Rain", meta={"agent": agent})
    """)
    provider.script(
        calls(*[("demo__news", {"agent": each}) for each in ({}, {"result_kind": "task_result"})])
    )
    chat.say("go")
    assert results_in(provider.last) == ["[Event from plugin demo]\nRain", "Rain"]


def test_what_a_provider_attaches_to_calls_is_given_back(chat, provider):
    signed = {"id": "a", "function": {"name": "x"}, "extra_content": {"signature": "s"}}
    same_index = [{"index": 0, **signed}, {"index": 0, "id": "b", "function": {"name": "y"}}]
    provider.script(says({"reasoning_content": "hm"}, {"tool_calls": same_index}))
    chat.say("go")
    request = provider.last["messages"][2]
    assert request["reasoning_content"] == "hm"
    assert [call.get("extra_content") for call in request["tool_calls"]] == [
        {"signature": "s"},
        None,
    ]


def test_a_large_catalog_is_offered_through_search(chat, provider, load):
    load("""
        @lifecycle(id="startup")
        async def start(self):
            for n in range(2000):
                self.register_dynamic_entry(f"job{n}", lambda: 0, description=f"Chore number {n}")
            for id, text in [("lamp", "控制客厅灯光"), ("rain", "明日の天気予報を調べる"), ("fx", "Converts currencies")]:
                self.register_dynamic_entry(id, lambda: "found", description=text)
        @llm_tool()
        async def always(self): pass
    """)
    keywords = r"keywords = ['play.*(song|tune)', '(a+)+$', '(unclosed']"
    load("@plugin_entry()\nasync def begin(self): pass", id="radio", manifest=keywords)

    for text, expected in [
        ("帮我打开灯", "demo__lamp"),
        ("天気はどう？", "demo__rain"),
        ("Play me a Tune " + "a" * 50 + "!", "radio__begin"),
        ('chore "number" 1234 AND NOT (', "demo__job1234"),
    ]:
        chat.say(text)
        assert tool_names(provider.last)[:3] == ["find_tools", "always", expected]
        assert len(tool_names(provider.last)) <= 12

    provider.script(calls(("find_tools", {"query": "convert currency"})), calls(("demo__fx", {})))
    chat.say("?")
    assert ["demo__fx" in tool_names(each) for each in provider.requests[-3:]] == [
        False,
        True,
        True,
    ]
    assert results_in(provider.last)[-1] == "found"


@pytest.fixture
def show(chat, provider, load):
    """Have a tool return these images. Gives what the model was told."""
    plugin = load("""
        @llm_tool(name="snap.shot")
        async def snap(self):
            return {"output": {"page": 3}, "images": self.images}
        @plugin_entry(metadata={"agent_hidden": True})
        async def prepare(self, images): self.images = images
    """)

    def show(*images):
        encoded = [base64.b64encode(each).decode() for each in images]
        described = [{"data_b64": e, "mime": "image/png", "vision_prompt": "Read"} for e in encoded]
        plugin.call("prepare", images=described)
        chat.say("hello")
        provider.script(calls((tool_names(provider.last)[0], {})))
        chat.say("look")
        return json.loads(results_in(provider.last)[-1])

    return show


def test_a_small_tool_image_is_sent_as_it_is_and_lasts_one_turn(chat, provider, show):
    assert show(image()) == {"page": 3}
    assert images_in(provider.last) == [("image/png", image())]
    assert (
        provider.last["messages"][-1]["content"][-1]["text"] == "[Image from tool snap.shot] Read"
    )
    chat.say("thanks")
    assert images_in(provider.last) == []
    [frame] = chat.bus("frames")
    assert (frame.source, frame.metadata) == ("plugin", {"tool_name": "snap.shot"})
    assert base64.b64decode(frame.image_base64) == image()


def test_a_tool_image_over_the_budget_is_re_encoded_with_a_note(chat, provider, show):
    result = show(image((2560, 160), noisy=True))
    assert "re-encoded" in result["_image_warnings"][0]
    [(mime, sent)] = images_in(provider.last)
    assert (mime, Image.open(io.BytesIO(sent)).size) == ("image/jpeg", (1280, 80))
    [frame] = chat.bus("frames")
    assert (frame.mime, base64.b64decode(frame.image_base64)) == (mime, sent)


def test_unusable_tool_images_are_dropped_with_a_warning(chat, provider, show):
    too_large, too_dense = image((800, 800), noisy=True), image((1280, 720), "JPEG", noisy=True)
    first, second, third = show(too_large, too_dense, image())["_image_warnings"]
    assert ("2 MiB" in first, "even when" in second, "first 2 of 3" in third) == (True,) * 3
    assert "damaged" in show(image()[:60])["_image_warnings"][0]
    chat.configure(vision=False)
    assert "cannot see" in show(image())["_image_warnings"][0]
    assert not any(map(images_in, provider.requests))
    assert chat.bus("frames") == []


def test_the_tools_on_offer_change_only_when_a_message_needs_another(chat, provider, load):
    load("""
        @lifecycle(id="startup")
        async def start(self):
            for n in range(100):
                self.register_dynamic_entry(f"job{n}", lambda: 0, description=f"Does chore{n}")
    """)
    for text in ("chore11", "chore22", "thanks", "chore11"):
        chat.say(text)
    first, second, *later = map(tool_names, provider.requests)
    assert ("demo__job22" in first, "demo__job22" in second) == (False, True)
    assert later == [second, second]


@pytest.mark.parametrize("delivery", ["proactive", "silent"])
def test_the_model_is_warned_of_a_refusal_that_the_plugin_caught(chat, provider, load, delivery):
    body = f"""
        @plugin_entry()
        async def search(self):
            try:
                __import__("socket").socket()
            except OSError:
                return await self.finish(data=[], delivery={delivery!r})
    """
    load(body, manifest="[permissions]")
    provider.script(calls(("demo__search", {})))
    chat.say("search")
    chat.say("well?")
    assert "nekohost allow demo network" in results_in(provider.last)[0]
