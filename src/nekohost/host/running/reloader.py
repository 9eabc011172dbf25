"""`serve --reload`: saving a plugin's code restarts that plugin, and no other.

The system does not say who wrote a file, so a plugin's writes into its own folder are told from
its author's by what was written and when. Data files never count, nor does unchanged content.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from watchfiles import awatch

from nekohost.host.libraries.imports import import_words
from nekohost.host.manifest import MANIFEST_NAME, Manifest
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.paths import PluginPaths, plugin_folders
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.host.running.lifecycle import Lifecycle
from nekohost.support.errors import HostError
from nekohost.support.layout import Layout
from nekohost.support.sources import read_files, source_files

logger = logging.getLogger(__name__)

_SETTINGS = (MANIFEST_NAME, "pyproject.toml", "requirements.txt", "config.example.toml")
_QUIET_MILLISECONDS = 25
_MOST_ECHOES = 2
"""A file that changes in answer to more restarts in a row than this is the plugin's own work."""
_ECHO_SECONDS = 3


class Reloader:
    def __init__(
        self, layout: Layout, paths: PluginPaths, catalog: Catalog, lifecycle: Lifecycle
    ) -> None:
        self._layout = layout
        self._paths = paths.served
        self._catalog = catalog
        self._lifecycle = lifecycle
        self._followers: dict[Path, _Follower] = {}

    async def run(self) -> None:
        """Watches the served paths, until it is cancelled."""
        if not self._paths:
            logger.warning("--reload has nothing to watch. Name a plugin's folder after `serve`.")
            return
        async with asyncio.TaskGroup() as tasks:
            with self._lifecycle.plugin_changed.connected(self._tell_follower):
                self._follow_new_plugins(tasks)
                async for changed in self._changes():
                    self._follow_new_plugins(tasks)
                    for folder, follower in self._followers.items():
                        if changed is None or any(path.is_relative_to(folder) for path in changed):
                            follower.touched.set()

    def _tell_follower(self, plugin: Plugin) -> None:
        if follower := self._followers.get(plugin.folder):
            follower.note_status(plugin)

    def _follow_new_plugins(self, tasks: asyncio.TaskGroup) -> None:
        for path in self._paths:
            for folder in () if path in self._followers else plugin_folders(path):
                if folder not in self._followers:
                    self._followers[folder] = _Follower(self._catalog, self._lifecycle, folder)
                    tasks.create_task(self._followers[folder].follow())

    async def _changes(self) -> AsyncIterator[list[Path] | None]:
        """Yields what has changed. First comes None: anything may have, before the watch began."""
        is_first = True
        try:
            async for changes in awatch(
                *self._paths,
                watch_filter=lambda _, path: self._may_matter(Path(path)),
                step=_QUIET_MILLISECONDS,
                rust_timeout=500,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                if changes or is_first:
                    yield None if is_first else [Path(path) for _, path in changes]
                is_first = False
        except OSError as error:
            logger.error("--reload cannot watch: %s. Try WATCHFILES_FORCE_POLLING=true.", error)

    def _may_matter(self, path: Path) -> bool:
        """A quick look. A name without a suffix may be a folder that was moved, code and all."""
        is_hosts = path.is_relative_to(self._layout.own) or path.is_relative_to(self._layout.logs)
        return (path.suffix in (".py", ".toml", ".json", "") or path.is_dir()) and not is_hosts


class _Follower:
    """Keeps the plugin in one folder running on what is saved there."""

    def __init__(self, catalog: Catalog, lifecycle: Lifecycle, folder: Path) -> None:
        self.touched = asyncio.Event()
        self._catalog = catalog
        self._lifecycle = lifecycle
        self._folder = folder
        self._echoes: Counter[Path] = Counter()
        self._running = _read_watched(folder, self._manifest)
        """The files as they were when the plugin last began to start."""
        self._is_starting = bool(self._plugin and self._plugin.is_starting)
        self._started_at = time.monotonic()
        self._last_saved: set[Path] = set()
        self._after_start: dict[Path, bytes] | None = None
        """Those files as a start has just left them. The author may save again at any moment."""

    async def follow(self) -> None:
        while True:
            await self.touched.wait()
            if self._plugin:
                await self._plugin.settled()
            self.touched.clear()
            if self._plugin is None:
                await self._list()
                continue
            if self._after_start is not None:
                after_start, self._after_start = self._after_start, None
                await self._discount_own_writes(await self._read() | after_start)
            # An author who is still typing gets to finish, and is not taken for an echo.
            if any(0 < count <= _MOST_ECHOES for count in self._echoes.values()):
                await asyncio.sleep(0.5)
            await self._restart_if_saved()

    def note_status(self, plugin: Plugin) -> None:
        was_starting, self._is_starting = self._is_starting, plugin.is_starting
        if was_starting and not plugin.is_starting:
            self._started_at, self._after_start = time.monotonic(), read_files(self._last_saved)
            self.touched.set()

    @property
    def _plugin(self) -> Plugin | None:
        return next((each for each in self._catalog if each.folder == self._folder), None)

    @property
    def _manifest(self) -> Manifest | None:
        return plugin.manifest if (plugin := self._plugin) else None

    async def _list(self) -> None:
        """The folder is new, or has had the id of another plugin."""
        self._running = await self._read()  # Meanwhile a scan may list it, or it may be deleted.
        if self._plugin is None and (self._folder / MANIFEST_NAME).is_file():
            added = self._lifecycle.add_folder(self._folder, reads_config=False)
            if added.folder == self._folder:
                self._lifecycle.read_and_auto_start(added)

    async def _restart_if_saved(self) -> None:
        now = await self._read()
        saved = _differing(self._running, now)
        is_prompt = time.monotonic() - self._started_at < _ECHO_SECONDS
        for file in await asyncio.to_thread(_never_imported, saved, now):
            if self._echoes[file] <= _MOST_ECHOES:
                self._count_echo(file, is_prompt)
            if self._echoes[file] > _MOST_ECHOES:
                saved.remove(file)
        self._running, plugin = now, self._plugin
        if saved and plugin and plugin.status not in (Status.STOPPED, Status.STOPPING):
            self._last_saved = saved
            names = ", ".join(sorted(file.name for file in saved)[:5])
            plugin.log.note("INFO", f"Reloading: {names} changed.")
            with suppress(HostError):  # It is in the plugin's status. The next save retries.
                await self._lifecycle.start(plugin.id, restart=True)

    async def _discount_own_writes(self, now: dict[Path, bytes]) -> None:
        """Of the files that changed during a start, leaves only those that merit another."""
        written = _differing(self._running, now)
        own = await asyncio.to_thread(_never_imported, written, now)
        suspects = written | self._echoes.keys()
        for file in suspects - await asyncio.to_thread(_never_imported, suspects, now):
            self._count_echo(file, file in written)
            if self._echoes[file] > _MOST_ECHOES:
                own.add(file)
        self._running = {
            **{file: content for file, content in self._running.items() if file not in own},
            **{file: content for file, content in now.items() if file in own},
        }

    def _count_echo(self, file: Path, is_echo: bool) -> None:
        self._echoes[file] = self._echoes[file] + 1 if is_echo else 0
        if self._echoes[file] == _MOST_ECHOES + 1 and self._plugin:
            note = f"{file.name} changes after every start, so the plugin must be writing it."
            self._plugin.log.note("WARNING", f"{note} It is not reloaded for that.")

    async def _read(self) -> dict[Path, bytes]:
        return await asyncio.to_thread(_read_watched, self._folder, self._manifest)


def _read_watched(folder: Path, manifest: Manifest | None) -> dict[Path, bytes]:
    files = [*source_files(folder), *(folder / name for name in _SETTINGS)]
    if manifest:
        files += manifest.locales_dir.glob("*.json")
    return read_files(files)


def _differing(old: dict[Path, bytes], new: dict[Path, bytes]) -> set[Path]:
    return {file for file in old.keys() | new.keys() if old.get(file) != new.get(file)}


def _never_imported(files: set[Path], contents: dict[Path, bytes]) -> set[Path]:
    """Those of `files` that are modules which no import statement or manifest names."""
    modules = {file for file in files if file.suffix == ".py" and file.stem != "__init__"}
    for file, content in contents.items():
        if not modules:
            break
        if file.name == MANIFEST_NAME:
            modules = {each for each in modules if f"{each.stem}:".encode() not in content}
        elif file.suffix == ".py":
            named = import_words(content)
            modules = {each for each in modules if each.stem.encode() not in named}
    return modules
