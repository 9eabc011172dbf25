"""A plugin's requests, from its own process through the gateway to a mock provider."""

import os
import threading
from datetime import date, timedelta

import pytest

from models.gateways import OFFLINE, PIXEL, USAGES, offering
from models.mock_openai import ChatCompletions
from models.mock_server import INPUT_TOKENS, KEY, OUTPUT_TOKENS, Refusal, Says
from nekohost.models import usage_key
from nekohost.models.gateway.spending import DEFAULT_DAILY_TOKENS
from support import wait_for

ASK = """
async def ask(self, content="Hi", model="chat", **options):
    client = await self.ctx.models.get_client()
    messages = [{"role": "user", "content": content}]
    return await client.chat.completions.create(model=model, messages=messages, **options)

async def outcome(self, *args, **options):
    import openai
    try:
        reply = await self.ask(*args, **options)
        if options.get("stream"):
            return "".join([each.choices[0].delta.content or "" async for each in reply])
        return reply.choices[0].message.content
    except openai.APIError as error:
        return [getattr(error, "status_code", None), error.code, error.message]
"""


@pytest.fixture
def provider():
    with ChatCompletions() as provider:
        yield provider


@pytest.fixture
def gateway(neko, provider):
    with offering(neko, provider) as gateway:
        yield gateway


@pytest.fixture
def run(scripted, gateway):
    return scripted(ASK, manifest=USAGES + OFFLINE)


def spent(gateway):
    return gateway.spending.of_today("demo")


def test_the_official_client_streams_calls_tools_and_sends_an_image_with_no_network(
    neko, scripted, mock
):
    with offering(neko, mock) as gateway:
        run = scripted(ASK, manifest=USAGES + OFFLINE)
        assert "network" in run.raises("import socket; socket.socket()")
        mock.script(Says((), "Hmm", [("weather", {"city": "Kyoto"})]), Says(("Sun", "ny")))
        called, pieces, usage, model = run(f"""
            client = await self.ctx.models.get_client()
            image = {{"type": "image_url", "image_url": {{"url": "data:image/png;base64,{PIXEL}"}}}}
            messages = [{{"role": "user", "content": [{{"type": "text", "text": "Here?"}}, image]}}]
            schema = {{"type": "object", "properties": {{"city": {{"type": "string"}}}}}}
            tools = [{{"type": "function", "function": {{"name": "weather", "parameters": schema}}}}]
            options = dict(model="chat", messages=messages, tools=tools)
            async with client.chat.completions.stream(**options) as stream:
                [call] = (await stream.get_final_completion()).choices[0].message.tool_calls
            messages.append({{"role": "assistant", "tool_calls": [call.model_dump()]}})
            messages.append({{"role": "tool", "tool_call_id": call.id, "content": "sun"}})
            options.update(stream=True, stream_options={{"include_usage": True}})
            *chunks, last = [each async for each in await client.chat.completions.create(**options)]
            pieces = [each.choices[0].delta.content for each in chunks]
            [call.function.name, eval(call.function.arguments)], pieces, last.usage, last.model
        """)
    assert called == ["weather", {"city": "Kyoto"}]
    assert (pieces, model) == (["Sun", "ny", None], "chat")
    assert PIXEL[:20].encode() in mock.bodies[0]
    assert (usage["prompt_tokens"], usage["completion_tokens"]) == (INPUT_TOKENS, OUTPUT_TOKENS)
    assert spent(gateway).tokens == 2 * (INPUT_TOKENS + OUTPUT_TOKENS)


def test_a_plugin_that_uses_no_model_loads_nothing_for_it(scripted):
    loaded = scripted()("[*sys.modules]")
    names = ("openai", "sdk.plugin.models", "model_config", "llm_client", "http.server")
    assert not [module for module in loaded if module.endswith(names)]


def test_the_right_is_needed_and_its_lack_is_shown(run, provider, neko):
    run.plugin.deny("model")
    status, code, message = run("await self.outcome()")
    assert (status, code, provider.requests) == (403, "PLUGIN_PERMISSION_DENIED", [])
    assert "nekohost allow demo model" in message
    assert [*map(str, neko.host.plugins["demo"].refusals)] == ["model"]
    run.plugin.allow("model")
    assert run("await self.outcome()") == "ok"


def test_each_usage_gets_its_own_model_or_a_clear_refusal(run, gateway, provider, neko):
    saved = gateway.models.saved
    blind = neko.do(saved.add, provider.settings | {"model": "blind", "vision": False})
    for usage in ("chat", "look"):
        neko.do(saved.choose, usage_key("demo", usage), blind)
    assert run("await self.outcome()") == "ok"
    assert provider.last["model"] == "blind"
    assert provider.last["messages"] == [{"role": "user", "content": "Hi"}]
    assert run("await self.outcome(model='look')")[:2] == [409, "model_incompatible"]
    assert run("await self.outcome(model='summary')")[:2] == [403, "usage_not_declared"]
    for model_id in list(saved.by_id):
        neko.do(saved.remove, model_id)
    assert run("await self.outcome()")[:2] == [403, "model_not_set"]


def test_a_failure_costs_one_request_and_tells_the_reason_without_the_key(run, gateway, provider):
    provider.script(
        Refusal(401, f"Incorrect API key provided: {KEY}"),
        Refusal(400, provider.overflow),
        Refusal(429, "Slow down"),
    )
    told = run("[await self.outcome(stream=True) for _ in range(3)]")
    assert [status for status, *_ in told] == [502, 400, 429]
    assert "Incorrect API key provided: [key]" in told[0][2]
    assert told[1][1] == "context_length_exceeded"
    assert (len(provider.requests), spent(gateway).tokens) == (3, 0)

    provider.script(Says(("Half",), ending="cut"), Says(("word " * 400,)))
    assert run("await self.outcome(stream=True)")[:2] == [None, "model_broke_off"]
    assert run("await self.outcome(max_tokens=5)")[:2] == [502, "model_endless"]

    elsewhere = [{"type": "image_url", "image_url": {"url": f"{provider.url}/cat.png"}}]
    for bad in ("n=2", "max_tokens=-1", "content=7", f"content={elsewhere}", "tools=[{}]"):
        assert run(f"await self.outcome({bad})")[0] == 400
    assert run("await self.outcome('x' * 2**24)")[0] == 413
    assert run("await self.outcome()") == "ok"


def test_many_requests_at_once_stay_within_the_budget_and_tell_the_user_once(
    run, gateway, provider, neko
):
    provider.reports_usage = False
    provider.script(*[Says(("abc" * 100,))] * 60)
    neko.do(gateway.spending.set_budget, "demo", 3000)
    notices = []
    with gateway.over_budget.connected(notices.append):
        told = run("await asyncio.gather(*(self.outcome(max_tokens=100) for _ in range(60)))")
    refused = [each[:2] for each in told if isinstance(each, list)]
    assert refused == [[429, "insufficient_quota"]] * (60 - len(provider.requests))
    assert 2850 < spent(gateway).tokens <= 3000
    assert len(notices) == 1

    gateway.spending.today = lambda: date.today() + timedelta(days=1)
    assert run("await self.outcome()") == "abc" * 100


def test_requests_wait_for_what_others_have_only_reserved(run, gateway, provider):
    told = run("await asyncio.gather(*(self.outcome(max_tokens=10**6) for _ in range(5)))")
    assert told == ["ok"] * 5
    limits = [it.get("max_tokens") or it["max_completion_tokens"] for it in provider.requests]
    assert max(limits) < DEFAULT_DAILY_TOKENS


@pytest.mark.parametrize("ending", ["close", "timeout", "stop", "crash"])
def test_a_stream_that_is_left_is_ended_and_charged(run, gateway, provider, ending):
    provider.reports_usage = False
    provider.script(Says(("One",), gate=(gate := threading.Event())))
    run("stream = await self.ask(stream=True, max_tokens=50); await anext(stream); 0")
    assert not spent(gateway).requests
    if ending == "timeout":
        provider.script(Says(gate=gate))
        assert "APITimeoutError" in run.raises("await self.ask(timeout=0.5, max_tokens=50)")
    elif ending == "stop":
        run.plugin.stop()
    else:
        run.run("await stream.close()" if ending == "close" else "os._exit(1)")
    wait_for(lambda: spent(gateway).requests, timeout=10)
    gate.set()
    assert spent(gateway).output_tokens == 50


def test_spending_and_budgets_outlast_a_restart(neko, scripted, provider):
    run = scripted(ASK, manifest=USAGES)
    with offering(neko, provider) as gateway:
        neko.do(gateway.spending.set_budget, "demo", 1060)
        assert run("await self.outcome()") == "ok"
        assert run("await self.outcome('long ' * 9)")[0] == 429
    with offering(neko) as gateway:
        assert spent(gateway).tokens == INPUT_TOKENS + OUTPUT_TOKENS
        assert run("await self.outcome('long ' * 9)")[0] == 429
        assert gateway.over_budget.count == 0

    neko.host.layout.model_spending.write_text("{")
    with offering(neko):
        assert "model-spending.json" in run("await self.outcome()")[2]
    assert neko.host.layout.model_spending.read_text() == "{"


def test_a_new_id_is_no_new_budget(run, gateway, neko):
    neko.do(gateway.spending.set_budget, "demo", 1060)
    assert run("await self.outcome()") == "ok"
    manifest = neko.host.plugins["demo"].folder / "plugin.toml"
    neko.do(neko.host.remove, "demo")
    manifest.write_text(manifest.read_text().replace('id = "demo"', 'id = "fresh"'))
    run.plugin = neko.load(manifest.parent)
    assert "'fresh' has used 18 of its 1,060" in run("await self.outcome('long ' * 9)")[2]


OLDER = """
from utils.config_manager import get_config_manager
config = await get_config_manager().aget_model_api_config("summary")
model, url, key = config["model"], config["base_url"], config["api_key"]
body = {"model": model, "messages": [{"role": "user", "content": "Hi"}]}
"""


@pytest.mark.parametrize("rights", ["", OFFLINE], ids=["online", "offline"])
def test_older_plugins_give_the_address_and_key_to_their_own_clients(
    scripted, gateway, provider, rights
):
    run = scripted(manifest=rights, allow=["model"])
    assert KEY not in str(run(OLDER + "config, dict(os.environ)"))
    assert run("""
        import openai
        blocking = openai.OpenAI(base_url=url, api_key=key).chat.completions.create(**body)
        blocking.choices[0].message.content
    """) == "ok"  # fmt: skip
    assert run("""
        import httpx
        async with httpx.AsyncClient() as client:
            async def post(key, route="/chat/completions"):
                headers = {"Authorization": f"Bearer {key}"}
                return (await client.post(url + route, json=body, headers=headers)).status_code
            statuses = [await post(key), await post("other"), await post(key, "/embeddings")]
        statuses
    """) == [200, 401, 404]  # fmt: skip

    provider.script(Says(("<think>Hm</think>", "Yes")), Says(("A", "B")))
    whole, pieces = run("""
        from utils.llm_client import HumanMessage, SystemMessage, create_chat_llm_async
        from utils.token_tracker import llm_call_context
        llm = await create_chat_llm_async(model, url, key, max_completion_tokens=9, streaming=True)
        with llm_call_context("test"):
            whole = await llm.ainvoke([SystemMessage("Be brief"), HumanMessage(content="Hi")])
        pieces = [each.content async for each in llm.astream("Hi")]
        await llm.aclose()
        whole, pieces
    """)
    assert (whole["content"], "".join(pieces)) == ("Yes", "AB")
    assert whole["response_metadata"]["token_usage"]["prompt_tokens"] == INPUT_TOKENS
    assert "no tier" in run.raises("get_config_manager().get_model_api_config('other')")


def test_a_client_that_needs_a_socket_gets_a_port_that_wants_the_plugins_key(scripted, gateway):
    run = scripted(allow=["model"])
    run(OLDER)
    post = """
        import json, urllib.request
        data = json.dumps(body | {"stream": True}).encode()
        headers = {"Authorization": f"Bearer {key}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(urllib.request.Request(url + "/chat/completions", data, headers)).read().decode()
    """
    events = run(post)
    assert '"content":"ok"' in events
    assert events.endswith("data: [DONE]\n\n")
    run("key = 'other'")
    assert "401" in run.raises(post)


@pytest.mark.skipif("NEKOHOST_TEST_MODEL_URL" not in os.environ, reason="see CONTRIBUTING.md")
def test_a_real_model_answers_a_plugin(neko, scripted):
    fields = {"url": "MODEL_URL", "model": "MODEL", "key": "MODEL_KEY"}
    settings = {name: os.environ.get(f"NEKOHOST_TEST_{it}", "") for name, it in fields.items()}
    with offering(neko) as gateway:
        neko.do(gateway.models.saved.add, settings)
        run = scripted(ASK, manifest=USAGES + OFFLINE)
        whole = run("await self.ask('Name one colour.', max_tokens=30)")
        pieces = run("""
            stream = await self.ask("Say hello.", max_tokens=30, stream=True)
            [each.choices[0].delta.content or "" async for each in stream]
        """)
        older = run(OLDER + "from utils.llm_client import create_chat_llm\n"
                    "create_chat_llm(model, url, key, max_tokens=30).invoke('Count to three.')")  # fmt: skip
    print(whole, pieces, older, spent(gateway))
    assert whole["choices"][0]["message"]["content"].strip()
    assert len(pieces) > 2
    assert older["content"].strip()
    assert spent(gateway).requests == 3
    assert spent(gateway).tokens > whole["usage"]["total_tokens"] > 0
