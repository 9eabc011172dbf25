"""Finding plugins on disk, and looking them up by id."""

import difflib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from nekohost.host.manifest import MANIFEST_NAME, Manifest, read_manifest
from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Problem

logger = logging.getLogger(__name__)


class Catalog:
    def __init__(self, create: Callable[[str, Path], Plugin]) -> None:
        self._create = create
        self._plugins: dict[str, Plugin] = {}
        self._was_scanned = False

    def __iter__(self) -> Iterator[Plugin]:
        return iter(sorted(self._plugins.values(), key=lambda plugin: plugin.id))

    def __len__(self) -> int:
        return len(self._plugins)

    def __getitem__(self, plugin_id: str) -> Plugin:
        if plugin := self._plugins.get(plugin_id):
            return plugin
        if not self._was_scanned:
            raise HostError(Code.NOT_READY, "The host is not open. Use `async with Host(...)`.")
        nearest = difflib.get_close_matches(plugin_id[:200], self._plugins, n=1)
        advice = f"Did you mean {nearest[0]!r}?" if nearest else "See `nekohost list`."
        raise HostError(Code.PLUGIN_NOT_FOUND, f"There is no plugin {plugin_id[:200]!r}. {advice}")

    def get(self, plugin_id: str) -> Plugin | None:
        return self._plugins.get(plugin_id)

    def warn(self, plugin_id: str, warning: str) -> None:
        """Add to a plugin's log, unless it has been removed meanwhile."""
        if plugin := self.get(plugin_id):
            plugin.log.note("WARNING", warning)

    def scan(self, paths: Sequence[Path]) -> None:
        """Each path is a plugin, which always starts, or a folder of plugins."""
        self._was_scanned = True
        for path in paths:
            if (path / MANIFEST_NAME).is_file() and _is_utf8(path):
                self.add_folder(path).always_starts = True
            else:
                for manifest in sorted(path.glob(f"*/{MANIFEST_NAME}")):
                    if _is_utf8(manifest):
                        self.add_folder(manifest.parent)

    def add_folder(self, folder: Path) -> Plugin:
        """List the plugin in `folder`, broken or not. If its id is taken, return the holder."""
        found = _read(folder)
        plugin_id = found.id if isinstance(found, Manifest) else re.sub(r"[^\w-]", "_", folder.name)
        if holder := self.rival_for(plugin_id):
            if holder.folder != folder:
                clash = f"{folder} is ignored: {holder.folder} already has the id {holder.id!r}."
                logger.warning(clash)
                holder.log.note("WARNING", clash)
            return holder
        plugin = self.add(self._create(plugin_id, folder))
        _adopt(plugin, found)
        return plugin

    def refresh(self, plugin: Plugin) -> None:
        """Read its manifest again, without starting it."""
        _adopt(plugin, _read(plugin.folder))

    def add(self, plugin: Plugin) -> Plugin:
        self._plugins[plugin.id] = plugin
        return plugin

    def discard(self, plugin: Plugin) -> None:
        self._plugins.pop(plugin.id, None)

    def rival_for(self, plugin_id: str) -> Plugin | None:
        wanted = storage_key(plugin_id)
        return next((p for id, p in self._plugins.items() if storage_key(id) == wanted), None)


def storage_key(plugin_id: str) -> str:
    """Ids that differ only in case or outer underscores would share a storage folder."""
    return plugin_id.strip("_").lower()


def _read(folder: Path) -> Manifest | HostError:
    try:
        return read_manifest(folder)
    except HostError as error:
        return error


def _adopt(plugin: Plugin, found: Manifest | HostError) -> None:
    try:
        if isinstance(found, HostError):
            raise found
        plugin.adopt(found)
    except HostError as error:
        plugin.log.note("ERROR", error.message)
        plugin.set_status(Status.LOAD_FAILED, Problem(error.message))
    plugin.changed()


def _is_utf8(path: Path) -> bool:
    try:
        str(path).encode()
    except UnicodeEncodeError:
        logger.warning("%a is ignored: its folder's name is not UTF-8. Rename it.", str(path))
        return False
    return True
