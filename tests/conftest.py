import os
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

from companion.provider import Provider
from nekohost.support.layout import Layout
from nekohost.testing import Harness
from scripted import Scripted
from support import remove_plugins, write_plugin

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# No test reaches the real services. One that needs them names a mock.
os.environ.update(NEKO_MARKET_API_URL="off", NEKOHOST_GITHUB_API_URL="off")


@pytest.fixture
def neko(neko):
    """With libraries of its own. Many tests give one plugin id different ones of the same name."""
    neko.host.layout.environments = Layout(neko.host.layout.root).environments
    return neko


@pytest.fixture(scope="module")
def shared_host(tmp_path_factory):
    with Harness(tmp_path_factory.mktemp("data")) as harness:
        yield harness


@pytest.fixture
def reused_host(shared_host):
    """In place of `neko`, for tests that take less time than a host takes to start."""
    yield shared_host
    remove_plugins(shared_host)


@pytest.fixture(scope="module")
def shared_provider():
    """A scripted model that lasts as long as a module's server."""
    with Provider() as provider:
        yield provider


@pytest.fixture
def load(neko, tmp_path):
    """Write a plugin as `write_plugin` does, and start it on this test's host."""

    def load(body="", *, config=None, allow=(), **options):
        folder = write_plugin(tmp_path / "plugins", body, **options)
        return neko.load(folder, config=config, allow=allow)

    return load


@pytest.fixture
def scripted(load):
    """Like `load`, for a plugin that runs snippets."""
    return partial(Scripted, load)
