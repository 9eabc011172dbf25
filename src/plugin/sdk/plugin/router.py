"""Routers: groups of entries that a large plugin keeps in classes of their own."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nekohost.wire.messages import ENTRY, LIFECYCLE, UI_CONTEXT, Table, Text
from plugin.sdk.plugin.discovery import discover
from plugin.sdk.plugin.errors import ConflictError, PluginCallError, SdkError, ValidationError
from plugin.sdk.plugin.hooks import Hook
from plugin.sdk.plugin.meta import EventHandler, EventMeta
from plugin.sdk.plugin.registry import Handlers
from plugin.sdk.plugin.results import Err, Ok, Result

if TYPE_CHECKING:
    from plugin.sdk.plugin.base import NekoPluginBase


class _FromPlugin:
    """The plugin's attribute of the same name, or None while the router is not mounted."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, router: "PluginRouter | None", owner: type) -> Any:
        return self if router is None else router.get_plugin_attr(self._name)


class PluginRouter:
    """Subclass it, decorate methods as on a plugin, and pass an instance to `include_router`."""

    ctx = _FromPlugin()
    config = _FromPlugin()
    plugins = _FromPlugin()
    logger = _FromPlugin()
    file_logger = _FromPlugin()
    store = _FromPlugin()
    db = _FromPlugin()

    def __init__(
        self, *, prefix: str = "", tags: list[str] | None = None, name: str | None = None
    ) -> None:
        self.tags = list(tags or [])
        self.__prefix = prefix
        self.__name = name or type(self).__name__
        self.__plugin: NekoPluginBase | None = None

    def name(self) -> str:
        return self.__name

    @property
    def prefix(self) -> str:
        """What goes before each id, with no separator."""
        return self.__prefix

    @prefix.setter
    def prefix(self, prefix: str) -> None:
        self.set_prefix(prefix)

    def set_prefix(self, prefix: str) -> None:
        self.__prefix = prefix
        self.__publish()

    @property
    def is_bound(self) -> bool:
        return self.__plugin is not None

    @property
    def main_plugin(self) -> Any:
        if self.__plugin is None:
            raise PluginCallError(f"The router {self.__name} is not mounted. Use include_router.")
        return self.__plugin

    @property
    def plugin_id(self) -> str:
        return str(self.main_plugin.plugin_id)

    @property
    def entry_ids(self) -> list[str]:
        return list(self.collect_entries())

    def get_plugin_attr(self, name: str, default: Any = None) -> Any:
        return getattr(self.__plugin, name, default) if self.is_bound else default

    def has_plugin_attr(self, name: str) -> bool:
        return self.is_bound and hasattr(self.__plugin, name)

    def get_dependency(self, name: str, default: Any = None) -> Any:
        """The router's attribute, or else the plugin's."""
        own = getattr(self, name, None)
        return self.get_plugin_attr(name, default) if own is None else own

    def report_status(self, status: Table) -> None:
        if self.__plugin is not None:
            self.__plugin.report_status(status)

    def collect_entries(self) -> dict[str, EventHandler]:
        return {handler.meta.id: handler for handler in self.__handlers().values()}

    async def list_entries(self) -> Result[list[EventMeta], SdkError]:
        return Ok([handler.meta for handler in self.__handlers().values()])

    async def add_entry(
        self,
        entry_id: str,
        handler: Callable[..., Any],
        *,
        name: Text | None = None,
        description: Text = "",
        input_schema: Table | None = None,
        replace: bool = False,
    ) -> Result[bool, SdkError]:
        try:
            meta = EventMeta(ENTRY, entry_id, name or "", description, input_schema, dynamic=True)
        except (TypeError, ValueError) as error:
            return Err(ValidationError(str(error)))
        if not callable(handler):
            return Err(ValidationError(f"The handler of {entry_id!r} must be callable."))
        if not replace and (ENTRY, self.__prefixed(meta.id)) in self.__handlers():
            return Err(ConflictError(f"The id {entry_id!r} is taken. Pass replace=True."))
        before = self.__declared[0].copy(), self.__declared[1]
        self.__drop(meta.id)
        self.__declared[0][meta.key] = EventHandler(meta, handler)
        try:
            self.__publish()
        except ValidationError as error:
            self.__declared = before
            return Err(error)
        return Ok(True)

    async def remove_entry(self, entry_id: str) -> Result[bool, SdkError]:
        removed = self.__drop(entry_id)
        self.__publish()
        return Ok(removed)

    def bind_to(self, plugin: "NekoPluginBase | None") -> None:
        """Called by `include_router` and `exclude_router`."""
        if self.__plugin is not None:
            self.__plugin.ctx.registry.remove_router(self)
        self.__plugin = plugin
        try:
            self.__publish()
        except SdkError:
            self.bind_to(None)
            raise

    @cached_property
    def __declared(self) -> tuple[Handlers, list[Hook]]:
        return discover(self, strict=True)

    def __prefixed(self, entry_id: str) -> str:
        return entry_id if entry_id.startswith(self.__prefix) else self.__prefix + entry_id

    def __handlers(self) -> Handlers:
        handlers: Handlers = {}
        for handler in self.__declared[0].values():
            meta = handler.meta
            keeps_its_id = meta.tool or meta.event_type in (LIFECYCLE, UI_CONTEXT)
            if not keeps_its_id and (prefixed := self.__prefixed(meta.id)) != meta.id:
                handler = EventHandler(replace(meta, id=prefixed), handler.handler)
            if handlers.setdefault(handler.meta.key, handler) is not handler:
                raise ConflictError(f"{self.__name} has the id {handler.meta.id!r} twice.")
        return handlers

    def __drop(self, entry_id: str) -> bool:
        declared, wanted = self.__declared[0], self.__prefixed(entry_id)
        keys = [key for key in declared if key[0] == ENTRY and self.__prefixed(key[1]) == wanted]
        for key in keys:
            del declared[key]
        return bool(keys)

    def __publish(self) -> None:
        if self.__plugin is not None:
            self.__plugin.ctx.registry.set_router(self, self.__handlers(), self.__declared[1])
