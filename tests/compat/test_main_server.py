"""Requests for N.E.K.O's servers, from a plugin that cannot open a socket."""

import json

import pytest

from nekohost import HostError

CLIENTS = """
@llm_tool(name="look")
def look(self): ...

@plugin_entry()
async def by_httpx(self, path):
    from config import MAIN_SERVER_PORT
    from utils.internal_http_client import get_internal_http_client
    reply = await get_internal_http_client().get(f"http://127.0.0.1:{MAIN_SERVER_PORT}{path}")
    return [reply.status_code, reply.json()]

@plugin_entry()
def by_urllib(self, path):
    import json, urllib.request
    port = os.environ["NEKO_MAIN_SERVER_PORT"]
    with urllib.request.urlopen(f"http://localhost:{port}{path}") as reply:
        return [reply.status, json.load(reply)]
"""
RECENT = "/api/memory/recent_file?filename=recent_%E6%BE%AA.json"


@pytest.fixture
def plugin(neko, load):
    plugin = load(CLIENTS)
    plugin.deny("network")
    neko.set_names(user="Ada", character="澪")
    return plugin


@pytest.mark.parametrize("client", ["by_httpx", "by_urllib"])
def test_the_character_and_the_tools_are_this_hosts(plugin, client):
    replies = {
        "/api/characters/current_catgirl": {"current_catgirl": "澪"},
        "/api/characters": {"猫娘": {"澪": {}}, "当前猫娘": "澪"},
        "/api/tools": {"ok": True, "tools_by_role": {"澪": [{"name": "look"}]}},
        "/api/memory/recent_files": {"files": ["recent_澪.json"]},
    }
    for path, body in replies.items():
        assert plugin.call(client, path=path) == [200, body]


def test_recent_turns_take_the_right_to_the_conversation(neko, plugin):
    plugin.allow("conversation")
    neko.say("Hello")
    neko.do(neko.host.conversation.add_turn, "assistant_message", "Hi")
    assert json.loads(plugin.call("by_httpx", path=RECENT)[1]["content"])[-2:] == [
        {"type": "human", "data": {"content": "Hello"}},
        {"type": "ai", "data": {"content": "Hi"}},
    ]
    assert plugin.call("by_httpx", path=f"{RECENT}.old")[0] == 404
    plugin.deny("conversation")
    status, body = plugin.call("by_httpx", path=RECENT)
    assert (status, "conversation" in body["error"]) == (403, True)


def test_any_other_route_fails_with_the_reason(plugin):
    assert plugin.call("by_httpx", path="/api/live2d/models")[0] == 501
    with pytest.raises(HostError, match="no avatar"):
        plugin.call("by_urllib", path="/api/live2d/models")
