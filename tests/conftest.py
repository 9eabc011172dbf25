from functools import partial

import pytest
from hypothesis import HealthCheck, settings

from scripted import Scripted
from support import write_plugin

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def load(neko, tmp_path):
    """Write a plugin as `write_plugin` does, and start it on this test's host."""

    def load(body="", *, config=None, **options):
        return neko.load(write_plugin(tmp_path / "plugins", body, **options), config=config)

    return load


@pytest.fixture
def scripted(load):
    """Like `load`, for a plugin that runs snippets."""
    return partial(Scripted, load)
