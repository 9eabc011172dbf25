"""The chat, over HTTP, with providers that keep their own rules and have their own habits."""

import base64
import json
from datetime import datetime

import pytest

from companion.provider import Provider, image, says
from models.mock_anthropic import Anthropic
from models.mock_openai import ChatCompletions, Responses
from models.mock_server import KEY, Refusal, Says
from models.mocks import MOCKS
from support import serve, wait_for, write_plugin

PLUGIN = """
    @plugin_entry()
    async def weather(self, 城市: str, days: int = 1):
        return {"city": 城市, "days": days}

    @plugin_entry()
    async def gossip(self, passive: bool = False):
        return await self.finish(data="TABOO", delivery="passive" if passive else "proactive")

    @plugin_entry(metadata={"agent_hidden": True})
    async def push(self, text: str):
        self.push_message(parts=[{"type": "text", "text": text}], ai_behavior="respond")

    @plugin_entry(metadata={"agent_hidden": True})
    async def overheard(self):
        return [each.content for each in await self.bus.conversations.get()]
"""
GOSSIP = Says((), calls=[("demo__gossip", {})])


class Served:
    def __init__(self, server):
        self.server, self.http = server, server.http

    def use(self, mock, **more):
        settings = {"url": mock.url, "model": getattr(mock, "model", "m"), "key": KEY}
        changes = settings | {"context_tokens": 16_000} | more
        self.http.patch("/api/chat/settings", json=changes).raise_for_status()

    def say(self, text, **more):
        """The reply, or else the error."""
        reply = self.http.post("/api/chat", content=json.dumps({"text": text, **more})).json()
        return reply.get("reply", reply.get("detail"))

    def texts(self, kind):
        items = self.http.get("/api/chat/history").json()["items"]
        return [item["parts"][-1]["text"] for item in items if item["kind"] == kind]


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return write_plugin(tmp_path_factory.mktemp("code"), PLUGIN)


@pytest.fixture(scope="module")
def shared_server(plugin, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("data"), plugin) as server:
        server.call("demo", "weather", 城市="")
        yield server


@pytest.fixture
def mock():
    with ChatCompletions() as mock:
        yield mock


@pytest.fixture
def served(shared_server, mock):
    served = Served(shared_server)
    served.use(mock)
    yield served
    served.http.delete("/api/chat/history")


def parameters_of(request):
    return next(tool for tool in request["tools"] if "weather" in tool["name"])["input_schema"]


@pytest.mark.parametrize("kind", MOCKS)
def test_turns_with_reasoning_and_tools_work_in_each_protocol(served, kind):
    with kind() as mock:
        served.use(mock, protocol=mock.protocol)
        for _ in range(2):
            mock.script(Says((), "Ask.", GOSSIP.calls * 2), Says(("Done",), "Tell."))
            assert served.say("Any news?") == "Done"
        assert served.say("Look", images=[base64.b64encode(image()).decode()]) == "ok"
    assert served.texts("reasoning") == ["Ask.", "Tell."] * 2


def test_a_model_that_refuses_tools_on_chat_completions_is_tested_and_used_as_it_asks(served):
    with Responses() as mock:
        served.use(mock)
        assert served.http.post("/api/chat/settings/test", json={}).json() == {"reply": "ok"}
        tested = mock.last
        assert served.say("hello") == "ok"
    assert tested["tools"] == mock.last["tools"] != []


def test_reasoning_returns_even_when_empty_and_to_its_provider_alone(served, mock):
    mock.script(Says((), "", GOSSIP.calls), Says((), "A private thought.", GOSSIP.calls))
    assert served.say("Any news?") == "ok"
    with ChatCompletions() as other:
        served.use(other)
        assert served.say("And now?") == "ok"
    assert b"private" not in other.bodies[-1]


def test_what_stands_in_think_tags_is_never_speech(served, mock):
    mock.script(Says(("<th", "ink>Be nice.</thi", "nk>Hello")))
    assert [served.say("hi"), served.say("again")] == ["Hello", "ok"]
    assert (served.texts("reasoning"), served.texts("assistant")) == (["Be nice."], ["Hello", "ok"])
    assert "Hello" in served.server.call("demo", "overheard")["data"]
    assert b"Be nice" not in mock.bodies[-1]


@pytest.mark.parametrize("source", ["message", "push", "result"])
def test_refused_content_costs_only_its_turn(served, mock, source):
    mock.banned = "TABOO"
    served.say("I am Ada")
    if source == "push":
        served.server.call("demo", "push", text="TABOO")
    else:
        mock.script(*[GOSSIP] * (source == "result"))
        served.say("TABOO" if source == "message" else "Any news?")
    assert "Content Exists Risk" in wait_for(lambda: served.texts("notice"))[0]
    count = len(mock.requests)
    assert (served.say("Who am I?"), len(mock.requests)) == ("ok", count + 1)
    assert b"I am Ada" in mock.bodies[-1]


def test_refused_content_stays_out_after_a_restart(mock, tmp_path):
    mock.banned = "TABOO"
    with serve(tmp_path) as server:
        Served(server).use(mock)
        assert "Content Exists Risk" in Served(server).say("TABOO")
    with serve(tmp_path) as server:
        assert Served(server).say("hello") == "ok"


@pytest.mark.parametrize(("later_turns", "is_remembered"), [(0, True), (2, False)])
def test_a_history_that_comes_to_be_refused_costs_one_turn(
    served, mock, later_turns, is_remembered
):
    for text in ["I am Ada", "TABOO", *["more"] * later_turns]:
        served.say(text)
    mock.banned = "TABOO"
    assert "Content Exists Risk" in served.say("one")
    assert [served.say("two"), served.say("three")] == ["ok", "ok"]
    assert (b"I am Ada" in mock.bodies[-1]) == is_remembered
    assert "no longer gets them" in served.texts("notice")[-1]


def test_a_small_model_gets_less_and_its_size_is_remembered(served, mock):
    mock.max_bytes = 8192 * 3
    assert {served.say(f"{number} " + "word " * 600) for number in range(18)} == {"ok"}
    assert len(mock.requests) == 19
    assert 4000 < served.http.get("/api/chat/settings").json()["context_tokens"] < 8192


def test_an_overflow_that_less_history_cannot_mend_changes_no_setting(served, mock):
    mock.max_bytes = 8000
    assert "maximum context length" in served.say("word " * 2500)
    assert served.say("hello") == "ok"
    assert served.http.get("/api/chat/settings").json()["context_tokens"] == 16_000


def test_pictures_do_not_push_out_the_last_exchange(served, mock):
    served.use(mock, context_tokens=4000)
    mock.script(Says(("Noted. " * 400,)))
    served.say("I am Ada. " + "word " * 600)
    served.say("These are mine", images=[base64.b64encode(image()).decode()] * 3)
    assert b"I am Ada" in mock.bodies[-1]
    served.say("Well? " + "word " * 700)
    assert b"These are mine" in mock.bodies[-1]


def test_a_filtered_reply_says_so(served, mock):
    mock.script(Says(("Well,",), ending="filter"))
    assert "content filter" in served.say("hello")
    assert (served.texts("assistant"), served.say("again")) == (["Well,"], "ok")


def test_an_empty_reply_after_a_tool_says_so(served, mock):
    mock.script(GOSSIP, Says(()))
    served.say("Any news?")
    assert served.texts("notice") == ["The model's reply was empty."]


def test_a_stream_that_ends_properly_needs_no_finish_reason(served, provider):
    served.use(provider)
    provider.script(says("Hello", b"data: [DONE]\n\n", finish=None))
    assert (served.say("hi"), served.texts("notice")) == ("Hello", [])


@pytest.mark.parametrize(
    ("status", "body", "words", "advice"),
    [
        (400, [{"error": {"message": "Please pass a valid API key"}}], "valid API key", "the key"),
        (
            400,
            {
                "error": {
                    "message": "Provider returned error",
                    "metadata": {"raw": '{"error": {"message": "Bad mood"}}'},
                }
            },
            "Provider returned error: Bad mood",
            "rejected the request. (",
        ),
        (402, {"error": {"message": "Insufficient Balance"}}, "Insufficient Balance", "credit"),
    ],
)
def test_an_error_has_the_providers_words_and_fitting_advice(
    served, mock, status, body, words, advice
):
    mock.script(Refusal(status, body=body))
    error = served.say("hello")
    assert words in error
    assert advice in error


def test_a_parameter_that_claude_would_refuse_gets_an_alias(served):
    with Anthropic() as mock:
        served.use(mock, url=f"{mock.url}/messages")
        assert served.say("hello") == "ok"
        schema = parameters_of(mock.last)
        [alias] = schema["required"]
        assert schema["properties"][alias]["description"] == "城市"
        mock.script(Says((), calls=[("demo__weather", {alias: "Kyoto", "days": "2"})]))
        served.say("Weather?")
    assert served.texts("tool") == ['{"city":"Kyoto","days":2}']


def test_an_azure_address_keeps_its_query(served, mock):
    deployment = f"{mock.url.removesuffix('/v1')}/openai/deployments/chat"
    for url in (deployment, f"{deployment}/chat/completions"):
        served.use(mock, url=f"{url}?api-version=2024-10-21")
        assert served.say("hello") == "ok"
        assert mock.paths[-1] == "/openai/deployments/chat/chat/completions?api-version=2024-10-21"
        assert mock.headers[-1]["api-key"] == KEY


def test_each_request_begins_with_the_last_and_tells_the_time(served, mock):
    before = datetime.now()
    for _ in range(3):
        mock.script(GOSSIP, Says())
        served.say("Any news?")
    for earlier, later in zip(mock.requests, mock.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    system, *_, question, _, _ = mock.last["messages"]
    assert f"{before:%Y}" not in system["content"]
    noted = datetime.strptime(question["content"].split("day ")[1][:16], "%Y-%m-%d %H:%M")
    assert before.replace(second=0, microsecond=0) <= noted <= datetime.now()


def test_saved_models_are_managed_over_http_and_no_key_comes_back(mock, tmp_path):
    with serve(tmp_path) as server, Provider() as other:
        http, served = server.http, Served(server)
        second = {"url": other.url, "model": "m", "name": "Local"}
        assert http.post("/api/models/test", json=second).json() == {"reply": "ok"}
        ids = [http.post("/api/models", json=each).json()["id"] for each in (mock.settings, second)]
        served.say("to the default")
        http.put("/api/models/companion", json={"id": ids[1]})
        served.say("to the other")
        assert http.get("/api/chat/settings").json()["name"] == "Local"
        http.post(f"/api/models/{ids[0]}/test", json={"url": other.url})
        listed = http.delete(f"/api/models/{ids[1]}")
        assert (listed.json()["default"], listed.json()["companion"]) == (ids[0], None)
        assert http.patch(f"/api/models/{ids[1]}", json={}).status_code == 404
    assert (len(mock.requests), other.keys) == (1, ["Bearer none"] * 3)
    assert KEY not in listed.text
