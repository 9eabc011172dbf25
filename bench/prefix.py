"""How much of each request of a long chat repeats the start of the one before."""

import json
from contextlib import aclosing
from itertools import pairwise
from typing import Any

from aiohttp import web

from bench.measure import Row
from bench.processes import scratch, write_plugin
from nekohost import Host
from nekohost.companion import Companion
from nekohost.models import COMPANION, Models

TURNS = 30

_PLUGIN = """
from plugin.sdk.plugin import NekoPluginBase, lifecycle, neko_plugin

@neko_plugin
class Echo(NekoPluginBase):
    @lifecycle(id="startup")
    async def start(self):
        for n in range(12):
            text = f"Look up what the user has noted in notebook {n}, and return the latest notes"
            self.register_dynamic_entry(f"read{n}", lambda: "A note. " * 100, description=text)
"""
_CALL = {"index": 0, "function": {"name": "notes__read0", "arguments": "{}"}}


async def prefix_row() -> Row:
    """Every turn calls a tool, and the chat outgrows the default context on the way."""
    prompts = await _chat()
    repeated = sum(_shared_length(*pair) for pair in pairwise(prompts))
    whole = sum(map(len, prompts[1:]))
    work = f"A {TURNS}-turn chat with tools: bytes that do not repeat the last request's start"
    return Row(work, (whole - repeated) / 1000, "all bytes", whole / 1000, at_most=0.1, unit="kB")


async def _chat() -> list[bytes]:
    """Each request as a provider's cache reads it: the tools, and then the messages."""
    prompts: list[bytes] = []

    async def answer(request: web.Request) -> web.Response:
        body = await request.json()
        prompts.append(json.dumps([body["tools"], body["messages"]]).encode())
        delta: dict[str, Any] = {"content": "Here is what I found. " * 20}
        if body["messages"][-1]["role"] == "user":
            delta = {"tool_calls": [_CALL | {"id": f"call_{len(prompts)}"}]}
        chunk = json.dumps({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]})
        return web.Response(text=f"data: {chunk}\n\n", content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        await _talk(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
    finally:
        await runner.cleanup()
    assert len(prompts) == 2 * TURNS
    return prompts


async def _talk(url: str) -> None:
    with scratch() as folder:
        write_plugin(folder / "code", "notes", _PLUGIN)
        async with (
            Host(folder / "code", data=folder / "data") as host,
            aclosing(Models(host.layout)) as models,
            Companion(host, models).running() as companion,
        ):
            model_id = await models.saved.add({"url": url, "model": "instant"})
            await models.saved.choose(COMPANION, model_id)
            for number in range(TURNS):
                await companion.say(f"What did I write down on day {number}?")


def _shared_length(first: bytes, second: bytes) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
