"""Letting tests import a plugin's own modules, as `plugin.plugins.<id>`."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nekohost.host.manifest import Manifest


class PluginImports(MetaPathFinder):
    """Goes last on `sys.meta_path`.

    A plugin's libraries stay off `sys.path`, where the host would take them for its own.
    """

    def __init__(self) -> None:
        self._folders: dict[Path, Callable[[], Manifest]] = {}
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
            # Not in the finder: coverage.py asks that for `--cov=MODULE`, and then unloads all
            # that has been imported meanwhile, which leaves two copies of each class.
            from nekohost.host.manifest import read_manifest

            self._folders[folder] = partial(read_manifest, folder)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parent, _, last = name.rpartition(".")
        if name == "plugin.plugins" and self._folders:
            return ModuleSpec(name, None, is_package=True)
        if parent == "plugin.plugins" and (manifest := self._manifest_of(last)):
            loader = _PackageLoader(name, manifest.folder, partial(self._add_libraries, manifest))
            return spec_from_file_location(name, loader.path, loader=loader)
        return None if parent else PathFinder.find_spec(name, self._libraries)

    def _manifest_of(self, plugin_id: str) -> "Manifest | None":
        manifests = (read() for read in self._folders.values())
        return next((each for each in manifests if each.id == plugin_id), None)

    def _add_libraries(self, manifest: "Manifest") -> None:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        from nekohost.host.confinement.policies import Confinement, Tenant
        from nekohost.host.libraries import prepare_libraries
        from nekohost.host.plugins.default_rights import default_rights
        from nekohost.support.layout import Layout
        from nekohost.wire.rights import Rights

        tenant = Tenant(manifest.id, manifest.folder, Rights(default_rights(manifest)))
        preparing = prepare_libraries(
            manifest.id,
            manifest.folder,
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
