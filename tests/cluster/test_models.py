import threading

from models.gateways import OFFLINE, USAGES, offering
from models.mock_openai import ChatCompletions
from models.mock_server import Says
from support import wait_for

FIRST_WORDS = """
@plugin_entry(timeout=120)
async def first_words(self, count):
    client, words = await self.ctx.models.get_client(), []
    options = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 50, "stream": True}
    async with await client.chat.completions.create(model="chat", **options) as stream:
        async for chunk in stream:
            words.append(chunk.choices[0].delta.content)
            if len(words) == count:
                return words
"""


def test_a_nodes_plugin_streams_from_the_hosts_model_and_can_hang_up(cluster, neko, probe, demo):
    with ChatCompletions() as provider, offering(neko, provider) as gateway:
        cluster.node("pi", probe(FIRST_WORDS, manifest=USAGES + OFFLINE))
        cluster.until("running", "pi")
        provider.script(Says(("One", " two"), gate=(gate := threading.Event())))
        assert demo.call("first_words", count=2) == ["One", " two"]
        wait_for(lambda: gateway.spending.of_today("demo").requests, timeout=10)
        gate.set()

        demo.deny("model")
        assert "needs the right model" in demo.run("first_words", count=1).error.message
