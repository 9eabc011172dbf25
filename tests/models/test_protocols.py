"""One request and one reply, the same in every protocol."""

import asyncio
import base64
import json
import subprocess
import sys
import threading

import pytest

from models.mock_openai import ChatCompletions, Responses
from models.mock_server import INPUT_TOKENS, KEY, OUTPUT_TOKENS, Refusal, Says
from models.mocks import MOCKS
from nekohost.models import ModelError, Reply, Request, SavedModel, Usage
from nekohost.models.addresses import read_address
from nekohost.support.errors import HostError

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": CITY}}]
TWO_CALLS = [("weather", {"city": "東京"}), ("weather", {"city": "Oslo"})]


async def ask(models, mock, messages=HELLO, reply=None, settings=None, **fields):
    reply = reply or Reply()
    model = SavedModel(**mock.settings | (settings or {}))
    await models.ask(model, Request(messages, **fields), reply)
    return reply


def message_of(reply):
    extra = {"tool_calls": [call.encoded() for call in reply.calls], "provider_state": reply.state}
    present = {name: value for name, value in extra.items() if value}
    return {"role": "assistant", "content": reply.text or None, **present}


def with_results(reply):
    results = [{"role": "tool", "tool_call_id": c.id, "content": "Sunny"} for c in reply.calls]
    return json.loads(json.dumps([*HELLO, message_of(reply), *results]))


async def test_a_reply_streams_with_its_reasoning_apart_and_its_tokens(models, mock):
    mock.script(Says(("Hel", "lo"), reasoning="Greet."))
    pieces, thoughts = [], []
    reply = await ask(models, mock, reply=Reply(pieces.append, thoughts.append))
    assert (pieces, thoughts, reply.finish_reason) == (["Hel", "lo"], ["Greet."], "stop")
    assert reply.usage == Usage(INPUT_TOKENS, OUTPUT_TOKENS)
    assert b"Be brief." in mock.bodies[-1]


@pytest.mark.parametrize("reasoning", ["Look it up.", ""])
async def test_reasoning_goes_back_with_the_results_of_tools(models, mock, reasoning):
    mock.script(Says((), reasoning, TWO_CALLS))
    reply = await ask(models, mock, tools=TOOLS)
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == TWO_CALLS
    assert reply.finish_reason == "tool_calls"
    assert (await ask(models, mock, with_results(reply), tools=TOOLS)).text == "ok"
    assert b"skip_thought" not in mock.bodies[-1]
    assert all(base64.b64encode(s) in mock.bodies[-1] for s in mock.issued if isinstance(s, bytes))


@pytest.mark.parametrize("other", MOCKS)
async def test_reasoning_goes_to_no_other_provider(models, mock, other):
    mock.script(Says(("One moment.",), "A private thought.", TWO_CALLS))
    reply = await ask(models, mock, tools=TOOLS)
    with other() as second:
        assert (await ask(models, second, with_results(reply), tools=TOOLS)).text == "ok"
        assert b"One moment." in second.bodies[-1]
        assert not any(word in second.bodies[-1] for word in (b"private", b"signed_", b"sealed"))


async def test_an_image_a_format_and_a_limit_reach_the_provider(models, mock):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aW1hZ2Vz"}}
    messages = [{"role": "user", "content": [image, {"type": "text", "text": "Where?"}]}]
    wanted = {"type": "json_schema", "json_schema": {"name": "place", "schema": CITY}}
    await ask(models, mock, messages, response_format=wanted, max_tokens=4321, temperature=0.5)
    assert all(part in mock.bodies[-1] for part in (b"aW1hZ2Vz", b"city", b"4321"))
    await ask(models, mock, response_format={"type": "json_object"})
    assert b"json" in mock.bodies[-1].lower()
    assert rb"additionalProperties\": false" not in mock.bodies[-1]


@pytest.mark.parametrize(("ending", "reason"), [("length", "length"), ("filter", "content_filter")])
async def test_a_reply_says_why_it_ended_early(models, mock, ending, reason):
    mock.script(Says(("So",), ending=ending))
    reply = await ask(models, mock)
    assert (reply.text, reply.finish_reason) == ("So", reason)


async def test_a_stream_that_just_stops_is_broken_and_keeps_its_text(models, mock):
    mock.script(Says(("So",), ending="cut"))
    reply = Reply()
    with pytest.raises(ModelError, match="broke off"):
        await ask(models, mock, reply=reply)
    assert (reply.text, len(mock.requests)) == ("So", 1)


async def test_halves_of_an_emoji_are_joined_or_replaced(models, mock):
    mock.script(
        Says(("a\ud83d", "\ude00b\ud83d", "c\ud83d"), "\ude00", [("weather", {"city": "x"})])
    )
    pieces = []
    reply = await ask(models, mock, reply=Reply(pieces.append))
    assert ("".join(pieces), reply.reasoning) == ("a😀b\ufffdc\ufffd", "\ufffd")
    assert json.dumps(message_of(reply), ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("status", "said", "reason", "requests"),
    [
        (400, "Content Exists Risk", "model_refused_content", 1),
        (400, "Bad mood", "model_rejected", 1),
        (400, "This model takes no image", "model_rejected_feature", 1),
        (402, "Insufficient Balance", "model_out_of_credit", 1),
        (404, "No such model", "model_not_found", 1),
        (429, "Slow down", "model_busy", 3),
        (500, "Oops", "model_server_failed", 3),
    ],
)
async def test_a_refusal_has_the_providers_words(models, mock, status, said, reason, requests):
    mock.script(*[Refusal(status, said)] * 3)
    with pytest.raises(ModelError, match=f"{status}: {said}") as caught:
        await ask(models, mock)
    assert (caught.value.reason, len(mock.requests)) == (reason, requests)


async def test_an_overflow_and_a_wrong_key_are_recognised(models, mock):
    with pytest.raises(ModelError) as wrong_key:
        await ask(models, mock, settings={"key": "sk-wrong"})
    mock.max_bytes = 10
    with pytest.raises(ModelError) as overflow:
        await ask(models, mock)
    assert (wrong_key.value.reason, overflow.value.reason) == (
        "model_key_refused",
        "model_overflowed",
    )
    assert "sk-wrong" not in f"{wrong_key.value} {wrong_key.value.phrase}"


async def test_a_key_follows_no_redirect_and_the_environments_is_never_sent(
    models, mock, monkeypatch
):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "of-the-environment")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Secret: of-the-environment")
    with type(mock)() as other:
        mock.script(Refusal(307, headers={"Location": other.url}))
        for key in (KEY, ""):
            with pytest.raises(ModelError):
                await ask(models, mock, settings={"key": key})
        assert other.requests == []
    assert "of-the-environment" not in "".join(map(str, mock.headers))


async def test_one_connection_serves_request_after_request(models, mock):
    for _ in range(3):
        await ask(models, mock)
    assert len(mock.connections) == 1


async def test_a_request_can_be_cancelled_or_time_out_midway(models, mock):
    gate, began = threading.Event(), asyncio.Event()
    mock.script(Says(gate=gate), Says(gate=gate))
    asking = asyncio.create_task(ask(models, mock, reply=Reply(lambda _: began.set())))
    await asyncio.wait_for(began.wait(), 30)
    asking.cancel()
    await asyncio.wait([asking])
    with pytest.raises(ModelError, match="silent"):
        await ask(models, mock, settings={"timeout_seconds": 0.2})
    gate.set()
    assert asking.cancelled()


@pytest.mark.parametrize(
    "message",
    [
        {"role": "wizard"},
        {"role": "tool", "tool_call_id": "unknown"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x.invalid/a"}}]},
    ],
)
async def test_a_malformed_request_is_not_sent(models, message):
    with ChatCompletions() as mock, pytest.raises(HostError, match="not valid"):
        await ask(models, mock, [message])
    assert mock.requests == []


async def test_a_server_that_asks_for_responses_gets_them_from_then_on(models):
    with Responses() as mock:
        for _ in range(2):
            await ask(models, mock, settings={"protocol": "auto"}, tools=TOOLS)
    assert mock.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert mock.last["store"] is False


@pytest.mark.parametrize(
    ("url", "protocol"),
    [
        ("https://api.openai.com/v1", "responses"),
        ("https://api.anthropic.com/v1/", "anthropic"),
        ("https://generativelanguage.googleapis.com/v1beta", "gemini"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "chat"),
        ("https://api.openai.com.invalid/v1", "chat"),
        ("https://a.invalid/openai/responses?api-version=1", "responses"),
    ],
)
def test_an_address_tells_its_protocol(url, protocol):
    assert read_address(url).protocol == protocol


def test_the_library_is_not_imported_until_a_model_is_asked():
    code = "import sys, nekohost.models, nekohost.server.serving; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic_ai", "openai", "anthropic", "google.genai"} & set(imported)
