"""Letting tests import a plugin's own modules, as `plugin.plugins.<id>`."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType


class PluginImports(MetaPathFinder):
    """Goes last on `sys.meta_path`. It reads no file until a test imports a plugin.

    A plugin's libraries stay off `sys.path`, where the host would take them for its own.
    """

    def __init__(self) -> None:
        self._folders: list[Path] = []
        self._libraries: list[str] = []

    @cached_property
    def environments(self) -> Path:
        """Where libraries are installed, once for the whole test run."""
        self._scratch = TemporaryDirectory(prefix="neko-environments-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    def close(self) -> None:
        if "environments" in vars(self):
            self._scratch.cleanup()

    def add_plugin_around(self, path: Path) -> None:
        around = (each for each in (path, *path.parents) if (each / "plugin.toml").is_file())
        if (folder := next(around, None)) and folder not in self._folders:
            self._folders.append(folder)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parent, _, last = name.rpartition(".")
        if name == "plugin.plugins" and self._folders:
            return ModuleSpec(name, None, is_package=True)
        if parent == "plugin.plugins" and (folder := self._folder_of(last)):
            loader = _PackageLoader(name, folder, lambda: self._add_libraries(last, folder))
            return spec_from_file_location(name, loader.path, loader=loader)
        return None if parent else PathFinder.find_spec(name, self._libraries)

    def _folder_of(self, plugin_id: str) -> Path | None:
        from nekohost.host.manifest import read_manifest

        return next((each for each in self._folders if read_manifest(each).id == plugin_id), None)

    def _add_libraries(self, plugin_id: str, folder: Path) -> None:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        from nekohost.host.confinement.policies import Confinement, Tenant
        from nekohost.host.libraries import prepare_libraries
        from nekohost.host.manifest import read_manifest
        from nekohost.host.plugins.default_rights import default_rights
        from nekohost.support.layout import Layout
        from nekohost.wire.rights import Rights

        tenant = Tenant(plugin_id, folder, Rights(default_rights(read_manifest(folder))))
        preparing = prepare_libraries(
            plugin_id,
            folder,
            self.environments,
            lambda progress: print(progress, file=sys.stderr),
            confinement=Confinement(Layout(self.environments / ".data"), tenant),
        )
        with ThreadPoolExecutor(1) as thread:  # This one may be running an async test's loop.
            self._libraries += map(str, thread.submit(asyncio.run, preparing).result().paths)


class _PackageLoader(SourceFileLoader):
    """`prepare` cannot run in the finder: no other thread can import until that returns."""

    def __init__(self, name: str, folder: Path, prepare: Callable[[], None]) -> None:
        super().__init__(name, str(folder / "__init__.py"))
        self._prepare = prepare

    def exec_module(self, module: ModuleType) -> None:
        self._prepare()
        if Path(self.path).exists():
            super().exec_module(module)
