"""Making a plugin's folder importable as `plugin.plugins.<id>`, whatever the folder is called."""

import importlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)

# Not from `importlib.abc`, which imports `tempfile`, `shutil` and more.
from importlib.util import Loader, spec_from_file_location  # type: ignore[attr-defined]
from pathlib import Path
from types import ModuleType
from typing import Any

from nekohost.worker.saved_files import SavedFiles

_ROOTS = ("plugin.plugins", "plugins")
_MakeLoader = Callable[[str, str], Loader]


def install_finders(plugin_id: str, folder: Path, module: str, saved_files: SavedFiles) -> str:
    """`module` is what the manifest's `entry` names. Returns the name to import it by."""
    package = f"plugin.plugins.{plugin_id}"
    names = {plugin_id, folder.name}
    aliases = {}
    top = module.partition(".")[0]
    if root := next((root for root in _ROOTS if module.startswith(f"{root}.")), None):
        names.add(module.removeprefix(f"{root}.").partition(".")[0])
    elif top == "__init__":
        module = package
    elif _has_module(folder, module):
        if top in names:  # A package inside the folder, which imports itself by that name.
            aliases[top] = f"{package}.{top}"
        module = f"{package}.{module}"
    elif top in names:
        aliases[top] = package
    aliases |= {f"{root}.{name}": package for root in _ROOTS for name in names}
    del aliases[package]

    loader = partial(_FreshSourceLoader, saved_files)
    sys.meta_path.insert(0, _PluginFinder(package, folder, aliases, loader))
    sys.path_hooks.insert(0, lambda path: _finder_inside(folder, path, loader))
    return module


def _has_module(folder: Path, module: str) -> bool:
    path = folder.joinpath(*module.split("."))
    return path.with_suffix(".py").exists() or (path / "__init__.py").exists()


class _PluginFinder:
    def __init__(
        self, package: str, folder: Path, aliases: dict[str, str], loader: _MakeLoader
    ) -> None:
        self._loader = loader
        self._package = package
        self._folder = folder
        self._aliases = aliases

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _ROOTS:
            return ModuleSpec(name, None, is_package=True)
        if name == self._package:
            return self._package_spec()
        for alias, real_name in self._aliases.items():
            if f"{name}.".startswith(f"{alias}."):
                return ModuleSpec(name, _AliasLoader(real_name + name.removeprefix(alias)))
        return None

    def _package_spec(self) -> ModuleSpec | None:
        source = self._folder / "__init__.py"
        if source.exists():
            loader = self._loader(self._package, str(source))
            return spec_from_file_location(self._package, source, loader=loader)
        spec = ModuleSpec(self._package, None, is_package=True)
        spec.submodule_search_locations = [str(self._folder)]
        return spec


class _AliasLoader(Loader):
    """Gives a second name to a module, so that its code runs once and its classes are the same."""

    def __init__(self, real_name: str) -> None:
        self._real_name = real_name

    def exec_module(self, module: ModuleType) -> None:
        del sys.modules[module.__name__]  # The real module may import itself by this name.
        sys.modules[module.__name__] = importlib.import_module(self._real_name)


class _FreshSourceLoader(SourceFileLoader):
    """Bytecode is checked by whole seconds and size, which misses a quick edit. Use nanoseconds."""

    def __init__(self, saved_files: SavedFiles, name: str, path: str) -> None:
        super().__init__(name, path)
        self._saved_files = saved_files

    def exec_module(self, module: ModuleType) -> None:
        if code := self._saved_files.code_for(self.path, vars(module)):
            exec(code, vars(module))
        else:
            super().exec_module(module)

    def path_stats(self, path: str) -> Mapping[str, Any]:
        stat = os.stat(path)  # noqa: PTH116
        return {"mtime": hash((stat.st_mtime_ns, stat.st_ino)), "size": stat.st_size}


def _finder_inside(folder: Path, path: str, loader: Any) -> FileFinder:
    location = Path(path)
    is_own = location.is_relative_to(folder) and not location.is_relative_to(folder / "vendor")
    if not (is_own and location.is_dir()):
        raise ImportError(path)  # The protocol's way to say "ask the next hook".
    return FileFinder(path, (ExtensionFileLoader, EXTENSION_SUFFIXES), (loader, SOURCE_SUFFIXES))
