import pytest

from browser import chromium, page  # noqa: F401
from market.mock_market import MockMarket
from packages.samples import wheels  # noqa: F401
from support import serve


@pytest.fixture(scope="package")
def shared_market():
    with MockMarket() as market:
        yield market


@pytest.fixture(scope="package")
def shared_server(shared_market, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("market") / "データ", env=shared_market.env) as server:
        yield server


@pytest.fixture
def market(shared_market, monkeypatch):
    """An empty Market, which this process and those that it starts use."""
    for each in (shared_market.plugins, shared_market.replies, shared_market.requests):
        each.clear()
    for name, value in shared_market.env.items():
        monkeypatch.setenv(name, value)
    return shared_market


@pytest.fixture
def server(shared_server, market):
    """A served host with nothing installed."""
    yield shared_server
    for plugin in shared_server.http.get("/plugins").json()["plugins"]:
        shared_server.http.delete(f"/plugin/{plugin['id']}?remove_data=true").raise_for_status()
