"""Each preset's own habits, as its provider documents them, on a mock that stands in for it."""

import json
import re
from pathlib import Path

import pytest

from companion.provider import Provider, says
from models.mock_openai import ChatCompletions
from models.mock_server import Refusal, Says
from models.mocks import MOCKS
from models.test_protocols import HELLO, TOOLS, TWO_CALLS, ask, with_results
from nekohost.models import ModelError, Reply, Request, SavedModel, addresses

FORM = Path(__file__).parents[2] / "web" / "manager" / "models" / "model-form.tsx"
PRESETS = dict(re.findall(r'label: "(.+?)", url: "(.+?)"', FORM.read_text("utf-8")))
MODEL_NAMES = {"openrouter": "google/gemini-3.8-flash", "deepseek": "deepseek-flash"}
CALL = {
    "index": 0,
    "id": "a",
    "type": "function",
    "function": {"name": "weather", "arguments": "{}"},
}


@pytest.fixture
def stand_in(monkeypatch):
    """Have a mock's address taken for a provider's."""

    def stand_in(mock, provider):
        monkeypatch.setitem(addresses._PROVIDERS, f"127.0.0.1:{mock.server_port}", provider)
        return {
            "protocol": "auto",
            "model": MODEL_NAMES.get(provider) or getattr(mock, "model", "m"),
        }

    return stand_in


async def two_rounds(models, provider, settings, *deltas):
    """The first reply, and the message that it becomes in the second request."""
    model, reply = SavedModel(url=provider.url, **settings), Reply()
    provider.script(says(*deltas, finish="tool_calls"))
    await models.ask(model, Request(HELLO, TOOLS), reply)
    await models.ask(model, Request(with_results(reply), TOOLS), Reply())
    return reply, provider.last["messages"][2]


@pytest.mark.parametrize("label", [label for label in PRESETS if label != "OpenRouter"])
async def test_a_tool_round_works_as_each_preset_is_spoken_to(models, stand_in, label):
    address = addresses.read_address(PRESETS[label])
    with next(kind for kind in MOCKS if kind.protocol == address.protocol)() as mock:
        settings = stand_in(mock, address.provider)
        mock.script(Says((), None if address.provider == "ollama" else "Look.", TWO_CALLS))
        reply = await ask(models, mock, settings=settings, tools=TOOLS)
        await ask(models, mock, with_results(reply), settings=settings, tools=TOOLS)
    assert (len(reply.calls), len(mock.requests)) == (2, 2)


async def test_openrouter_gets_its_reasoning_details_back(models, stand_in):
    detail = {"type": "reasoning.encrypted", "data": "sealed", "format": "google-gemini-v1"}
    with Provider() as provider:
        settings = stand_in(provider, "openrouter")
        provider.chunk_fields = {"id": "gen-1", "object": "chat.completion.chunk", "created": 1}
        provider.chunk_fields["model"] = settings["model"]
        deltas = b": OPENROUTER PROCESSING\n\n", {"reasoning_details": [detail]}
        _, message = await two_rounds(models, provider, settings, *deltas, {"tool_calls": [CALL]})
    assert message["reasoning_details"][0]["data"] == "sealed"


async def test_ollama_calls_its_reasoning_by_another_name(models, stand_in):
    with Provider() as provider:
        deltas = {"reasoning": "Look."}, {"tool_calls": [CALL, CALL | {"id": "b"}]}
        reply, message = await two_rounds(models, provider, stand_in(provider, "ollama"), *deltas)
    assert (reply.reasoning, message["reasoning"], len(reply.calls)) == ("Look.", "Look.", 2)


async def test_qwen_continues_a_call_with_an_empty_id(models, stand_in):
    head = CALL | {"function": {"name": "weather", "arguments": '{"city":'}}
    tail = CALL | {"id": "", "function": {"name": "", "arguments": '"Oslo"}'}}
    with Provider() as provider:
        deltas = {"tool_calls": [head]}, {"tool_calls": [tail]}
        reply, _ = await two_rounds(models, provider, stand_in(provider, "alibaba"), *deltas)
    assert [(c.id, json.loads(c.arguments)) for c in reply.calls] == [("a", {"city": "Oslo"})]


async def test_deepseek_gets_empty_reasoning_with_another_providers_calls(models, stand_in):
    with ChatCompletions() as first, ChatCompletions() as deepseek:
        first.script(Says((), calls=TWO_CALLS))
        messages = with_results(await ask(models, first, tools=TOOLS))
        await ask(models, deepseek, messages, settings=stand_in(deepseek, "deepseek"), tools=TOOLS)
    assert deepseek.last["messages"][2]["reasoning_content"] == ""


@pytest.mark.parametrize(
    ("status", "said", "reason"),
    [
        (500, "the request exceeds the available context size", "model_overflowed"),  # llama.cpp
        (
            400,
            "the model is loaded with context length of only 7866",
            "model_overflowed",
        ),  # LM Studio
        (400, "Range of input length should be [1, 30720]", "model_overflowed"),  # Qwen
        (400, "Input data may contain inappropriate content.", "model_refused_content"),
        (400, "Please make sure your account is in good standing.", "model_out_of_credit"),
        (403, "This model requires moderation. Your input was flagged", "model_refused_content"),
        (400, "gemma3 does not support tools", "model_rejected_feature"),  # Ollama
    ],
)
async def test_a_presets_error_is_understood(models, status, said, reason):
    with ChatCompletions() as mock, pytest.raises(ModelError) as caught:
        mock.script(Refusal(status, said))
        await ask(models, mock)
    assert caught.value.reason == reason
