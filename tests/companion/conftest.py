import time
from contextlib import ExitStack, aclosing

import pytest

from companion.provider import KEY, Provider
from nekohost.companion import Companion
from nekohost.companion import companion as pacing
from nekohost.models import Models
from nekohost.wire.records import Query, decode_record
from nekohost.wire.values import plain
from support import entered, serve


class Chat:
    """A companion on the test's host."""

    def __init__(self, neko):
        self._neko, self._began, self._resources = neko, time.time(), ExitStack()
        self.open()

    def open(self):
        self.models = Models(self._neko.host.layout)
        self._resources.enter_context(entered(self._neko, aclosing(self.models)))
        self.companion = self._neko.do(Companion, self._neko.host, self.models)
        self._resources.enter_context(entered(self._neko, self.companion.running()))

    def close(self):
        self._resources.close()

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


@pytest.fixture
def neko(reused_host):
    yield reused_host
    for name in ("companion.json", "models.json", "chat.db"):
        (reused_host.host.layout.own / name).unlink(missing_ok=True)


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def server(provider, tmp_path):
    """A `nekohost serve` of this test's own, with a model and no plugins."""
    with serve(tmp_path / "data", env=provider.environ) as server:
        yield server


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
