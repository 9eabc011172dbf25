"""The pytest plugin."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from nekohost.testing.harness import Harness


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Keep pytest from importing a plugin's `__init__.py`, which loads only inside a host."""
    return pytest.Dir.from_parent(parent, path=path) if (path / "plugin.toml").is_file() else None


@pytest.fixture
def neko(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Harness"]:
    """A real host with scratch data. `neko.load()` starts the plugin that this test is in."""
    from nekohost.testing.harness import Harness

    harness = Harness(tmp_path_factory.mktemp("neko"), near=request.path)
    # Libraries are installed once for the whole test run.
    harness.host.layout.environments = tmp_path_factory.getbasetemp() / "neko-environments"
    with harness:
        yield harness
