"""The pytest plugin."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from nekohost.testing.imports import PluginImports

if TYPE_CHECKING:
    from nekohost.testing.harness import Harness

_IMPORTS = pytest.StashKey[PluginImports]()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This early, so that a `conftest.py` can import the plugin too."""
    imports, here = _imports(early_config), early_config.invocation_params.dir
    for argument in (".", *early_config.known_args_namespace.file_or_dir):
        imports.add_plugin_around((here / argument.partition("::")[0]).resolve())
    for path in early_config.getini("testpaths"):
        imports.add_plugin_around(early_config.rootpath / path)


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Keep pytest from importing a plugin's `__init__.py` by the name of its folder."""
    if not (path / "plugin.toml").is_file():
        return None
    _imports(parent.config).add_plugin_around(path)
    return pytest.Dir.from_parent(parent, path=path)


@pytest.fixture
def neko(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Harness"]:
    """A real host with scratch data. `neko.load()` starts the plugin that this test is in."""
    from nekohost.host.services.debugging.terminal import Terminal
    from nekohost.testing.harness import Harness

    harness = Harness(tmp_path_factory.mktemp("neko"), near=request.path)
    harness.host.layout.environments = _imports(request.config).environments
    terminal = Terminal(lambda text: print(text, end="", flush=True))
    if request.config.getoption("capture") == "no":
        harness.host.services.debugging.terminal = terminal
    with harness:
        yield harness
        if request.session.exitstatus == pytest.ExitCode.INTERRUPTED:
            terminal.close()


def _imports(config: pytest.Config) -> PluginImports:
    if _IMPORTS not in config.stash:
        imports = config.stash[_IMPORTS] = PluginImports()
        sys.meta_path.append(imports)
        config.add_cleanup(imports.close)
        config.add_cleanup(lambda: sys.meta_path.remove(imports))
    return config.stash[_IMPORTS]
