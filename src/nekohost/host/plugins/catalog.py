"""The listed plugins, by id. `Lifecycle` adds and removes them."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager

from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import storage_key
from nekohost.support.signals import Signal


class Catalog:
    def __init__(self) -> None:
        self.removed: Signal[Plugin] = Signal()
        self._plugins: dict[str, Plugin] = {}
        self._is_open = False

    def __iter__(self) -> Iterator[Plugin]:
        return iter(sorted(self._plugins.values(), key=lambda plugin: plugin.id))

    def __len__(self) -> int:
        return len(self._plugins)

    def __getitem__(self, plugin_id: str) -> Plugin:
        if plugin := self._plugins.get(plugin_id):
            return plugin
        self.require_open()
        nearest = difflib.get_close_matches(plugin_id[:200], self._plugins, n=1)
        advice = f"Did you mean {nearest[0]!r}?" if nearest else "See `nekohost list`."
        raise HostError(Code.PLUGIN_NOT_FOUND, f"There is no plugin {plugin_id[:200]!r}. {advice}")

    def get(self, plugin_id: str) -> Plugin | None:
        return self._plugins.get(plugin_id)

    def rival_for(self, plugin_id: str) -> Plugin | None:
        """The plugin that has this id, or one too like it."""
        wanted = storage_key(plugin_id)
        return next((p for id, p in self._plugins.items() if storage_key(id) == wanted), None)

    def warn(self, plugin_id: str, warning: str) -> None:
        """Add to a plugin's log, unless it has been removed meanwhile."""
        if plugin := self.get(plugin_id):
            plugin.log.note("WARNING", warning)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """For as long as the data folder is locked. Afterwards the list can still be read."""
        self._plugins, self._is_open = {}, True
        try:
            yield
        finally:
            self._is_open = False

    def require_open(self) -> None:
        """Without the lock, nothing in the data folder may be run or changed."""
        if not self._is_open:
            raise HostError(Code.NOT_READY, "The host is not open. Use `async with Host(...)`.")

    def add(self, plugin: Plugin) -> None:
        self._plugins[plugin.id] = plugin
        plugin.changed()

    def remove(self, plugin: Plugin) -> None:
        del self._plugins[plugin.id]
        self.removed.emit(plugin)
