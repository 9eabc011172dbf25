import time
from contextlib import AsyncExitStack

import pytest

from companion.provider import KEY, Provider
from nekohost.companion import Companion
from nekohost.companion import companion as pacing
from nekohost.testing import Harness
from nekohost.wire.records import Query, decode_record
from nekohost.wire.values import plain


class Chat:
    """A companion on the test's host."""

    def __init__(self, neko):
        self._neko, self._began = neko, time.time()
        self.open()

    def open(self):
        self._resources = AsyncExitStack()
        self.companion = self._neko.do(Companion, self._neko.host)
        self._neko.do(self._resources.enter_async_context, self.companion.running())

    def close(self):
        self._neko.do(self._resources.aclose)

    def configure(self, **changes):
        self._neko.do(self.companion.configure, changes)

    def say(self, text, *images):
        return self._neko.do(self.companion.say, text, images)

    def stop(self):
        self._neko.do(self.companion.stop)

    def items(self, kind=None):
        items = self._neko.do(lambda: plain(self.companion.feed.page(5000)))
        return [item for item in items if kind in (None, item["kind"])]

    def texts(self, kind=None):
        return ["".join(part.get("text", "") for part in i["parts"]) for i in self.items(kind)]

    def bus(self, store):
        page = self._neko.do(self._neko.host.bus.read, Query(store))
        return [each for each in map(decode_record, page.records) if each.timestamp >= self._began]


@pytest.fixture(scope="module")
def shared_host(tmp_path_factory):
    with Harness(tmp_path_factory.mktemp("data")) as harness:
        yield harness


@pytest.fixture
def neko(shared_host):
    """A host takes longer to start than most of these tests take, so it is emptied instead."""
    yield shared_host
    host = shared_host.host
    for plugin in list(host.plugins):
        shared_host.do(host.remove, plugin.id)
    shared_host.logs.clear()
    for name in ("companion.json", "chat.db"):
        (host.layout.own / name).unlink(missing_ok=True)


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def chat(neko, provider, monkeypatch):
    for variable in provider.environ:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(pacing, "GATHER_SECONDS", 0)
    chat = Chat(neko)
    chat.configure(url=provider.url, model="scripted", key=KEY, character="Mika", user="Ada")
    yield chat
    chat.close()
