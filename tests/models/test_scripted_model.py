import pytest

from models.gateways import USAGES
from nekohost.host import HostError

LOOK_UP = """
@plugin_entry(timeout=120)
async def look_up(self, word: str):
    client = await self.ctx.models.get_client()
    messages = [{"role": "user", "content": word}]
    stream = await client.chat.completions.create(model="chat", messages=messages, stream=True)
    self.push_message(ai_behavior="respond", parts=[{"type": "text", "text": "Looked one up"}])
    return "|".join([chunk.choices[0].delta.content or "" async for chunk in stream])
"""


def test_one_script_serves_a_chat_turn_and_the_plugin_that_it_calls(neko, load):
    plugin = load(LOOK_UP, manifest=USAGES)
    neko.set_names(user="Ada", character="Mio")
    neko.model.call("demo__look_up", word="猫")
    neko.model.say("A cat")
    neko.model.say("It means cat.")
    assert neko.chat("What is 猫?") == "It means cat."
    first, own, last = (request["messages"] for request in neko.model.requests)
    assert "Mio" in first[0]["content"]
    assert own == [{"role": "user", "content": "猫"}]
    assert "A| cat" in last[-1]["content"]

    neko.model.fail("Out of order")
    assert "Out of order" in plugin.run("look_up", word="犬").error.message
    with pytest.raises(HostError, match="no reply left"):
        neko.chat("And 犬?")
    assert "Looked one up" in str(neko.model.requests[-1])
