"""Requests for N.E.K.O's servers, from a plugin that cannot open a socket."""

import json

import pytest

from nekohost import HostError
from nekohost.wire.neko_internals import ANSWERED_ROUTES

CLIENTS = """
@llm_tool(name="look")
def look(self): ...

@llm_tool(name="hers", role="澪")
def hers(self): ...

@llm_tool(name="anothers", role="Yui")
def anothers(self): ...

@plugin_entry()
async def by_aiohttp(self, path, method="GET", size=0):
    import aiohttp
    base = f"http://127.0.0.1:{os.environ['NEKO_MAIN_SERVER_PORT']}"
    async with aiohttp.ClientSession(base, raise_for_status=not size) as session:
        for _ in range(2):
            async with session.request(method, path, data=bytes(size)) as reply:
                outcome = [reply.status, await reply.json()]
    return outcome

@plugin_entry()
def by_requests(self, path):
    import requests
    reply = requests.get(f"http://localhost:{os.environ['NEKO_MAIN_SERVER_PORT']}{path}")
    reply.raise_for_status()
    return [reply.status_code, reply.json()]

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
RAISING_CLIENTS = ("by_aiohttp", "by_requests", "by_urllib")
RECENT = "/api/memory/recent_file?filename=recent_%E6%BE%AA.json"


@pytest.fixture
def plugin(neko, load):
    plugin = load(CLIENTS)
    plugin.deny("network")
    neko.set_names(user="Ada", character="澪")
    return plugin


def test_the_character_and_the_tools_are_this_hosts_for_every_client(plugin):
    tools = [{"name": name, "source": "plugin:demo"} for name in ("look", "hers")]
    replies = {
        "/api/characters/current_catgirl": {"current_catgirl": "澪"},
        "/api/characters": {"猫娘": {"澪": {}}, "当前猫娘": "澪"},
        "/api/tools": {"ok": True, "tools_by_role": {"澪": tools}},
        "/api/tools?role=%E6%BE%AA": {"ok": True, "tools_by_role": {"澪": tools}},
        "/api/memory/recent_files": {"files": ["recent_澪.json"]},
    }
    for client in ("by_httpx", *RAISING_CLIENTS):
        for path, body in replies.items():
            assert plugin.call(client, path=path) == [200, body]
    assert plugin.call("by_httpx", path="/api/tools?role=Yui")[0] == 404
    assert {path.partition("?")[0] for path in (*replies, RECENT)} == set(ANSWERED_ROUTES)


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
    assert plugin.call("by_aiohttp", path="/api/tools", method="POST", size=900_000)[0] == 501
    for client in RAISING_CLIENTS:
        with pytest.raises(HostError, match="no avatar"):
            plugin.call(client, path="/api/live2d/models")
