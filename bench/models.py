"""A plugin's request through the gateway, beside the same client calling the endpoint itself."""

import asyncio
import json
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial

from bench.measure import SLICE_SECONDS, Row, side_by_side
from bench.pauses import pause_during
from bench.peers import ARGS
from bench.processes import PLUGINS, scratch, write_plugin
from nekohost import Host
from nekohost.models.gateway import offering_models
from nekohost.support.event_loop import new_event_loop

_PLUGIN = """
import statistics, time
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from plugin.sdk.plugin import NekoPluginBase, neko_plugin, plugin_entry

TURN = [{"role": role, "content": "The day's news. " * 30} for role in ("assistant", "user")]

@neko_plugin
class Echo(NekoPluginBase):
    direct = None

    @plugin_entry(timeout=120)
    async def ask(self, seconds, url=None, turns=0, chunks=1):
        # The median seconds until the last of the chunks of text.
        if url and not self.direct:
            http = DefaultAsyncHttpxClient(trust_env=False)
            self.direct = AsyncOpenAI(base_url=url, api_key="-", max_retries=0, http_client=http)
        client = self.direct if url else await self.ctx.models.get_client()
        messages = [*TURN[1:], *TURN * turns]
        fields = {"model": "m", "messages": messages, "stream": True, "stop": [f"{chunks} chunks"]}
        samples, end = [], time.perf_counter() + seconds
        while (start := time.perf_counter()) < end or len(samples) < 3:
            stream = await client.chat.completions.create(**fields)
            for _ in range(chunks):
                assert (await anext(stream)).choices[0].delta.content == "Hi"
            samples.append(time.perf_counter() - start)
            [chunk async for chunk in stream]
        return statistics.median(samples)
"""


async def rows() -> AsyncIterator[Row]:
    with scratch() as folder:
        write_plugin(folder / "code", "asker", _PLUGIN, "[plugin.models.m]")
        async with (
            _instant_endpoint() as url,
            Host(folder / "code", PLUGINS / "echo", data=folder / "data") as host,
            offering_models(host) as gateway,
        ):
            saved = gateway.models.saved
            await saved.choose("asker/m", await saved.add({"url": url, "model": "m", "key": "-"}))
            await gateway.spending.set_budget("asker", 10**12)

            async def ask(**args: object) -> float:
                return await host.call("asker", "ask", {"seconds": SLICE_SECONDS, **args})

            async def compare(work: str, at_most: float | None = None, **args: int) -> Row:
                ours, direct = await side_by_side(
                    partial(ask, **args), partial(ask, url=url, **args)
                )
                return Row(work, ours, "the same client, direct", direct, at_most=at_most)

            yield await compare("A plugin's model request, first chunk, p50", 1.5)
            yield await compare("A model's reply of 2,000 chunks", chunks=2000)
            yield await compare("A model request of 2,000 messages, 1 MB", turns=1000)
            echo = partial(host.call, "echo", "echo", ARGS)
            yield await pause_during(
                "a model request of 2,000 messages", echo, partial(ask, turns=1000)
            )


@asynccontextmanager
async def _instant_endpoint() -> AsyncIterator[str]:
    command = sys.executable, "-m", "bench.models"
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        assert process.stdout
        yield f"http://127.0.0.1:{int(await process.stdout.readline())}/v1"
    finally:
        process.kill()
        await process.wait()


@cache
def _reply(chunks: int) -> bytes:
    head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    text = {"index": 0, "delta": {"role": "assistant", "content": "Hi"}, "finish_reason": None}
    choices = [*[text] * chunks, {"index": 0, "delta": {}, "finish_reason": "stop"}]
    events = [*(json.dumps(head | {"choices": [each]}) for each in choices), "[DONE]"]
    body = "".join(f"data: {event}\n\n" for event in events)
    headers = f"Content-Type: text/event-stream\r\nContent-Length: {len(body)}"
    return f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}".encode()


async def _serve() -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                body = await reader.readexactly(
                    int(head.partition(b"content-length:")[2].split()[0])
                )
                writer.write(_reply(int(re.findall(rb'"stop":\["(\d+)', body)[0])))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(_serve())
