"""A pytest plugin, which the `pyproject.toml` from `neko-plugin init` turns on."""

from pathlib import Path

import pytest


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Keeps pytest from importing a plugin's `__init__.py`, which loads only inside a host."""
    return pytest.Dir.from_parent(parent, path=path) if (path / "plugin.toml").is_file() else None
