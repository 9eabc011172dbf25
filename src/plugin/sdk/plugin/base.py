"""The class that every plugin extends."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from msgspec import structs

from nekohost.support.translations import PluginI18n, load_translations
from nekohost.wire.messages import ENTRY, UI_CONTEXT, Table, Text
from nekohost.wire.values import plain
from plugin.sdk.plugin.config import PluginConfig
from plugin.sdk.plugin.context import PluginContext
from plugin.sdk.plugin.llm_tool import LlmToolMeta, define_tool, entry_id_for_tool
from plugin.sdk.plugin.logger import PluginLogger, component_name, get_plugin_logger, level_number
from plugin.sdk.plugin.meta import EntryKind, EventHandler, EventMeta
from plugin.sdk.plugin.plugins import Plugins
from plugin.sdk.plugin.push import PushMessageResult, PushOptions, submit
from plugin.sdk.plugin.router import PluginRouter
from plugin.sdk.plugin.runs import RunReporting
from plugin.sdk.plugin.system_info import SystemInfo

if TYPE_CHECKING:
    from plugin.sdk.plugin.bus import SdkBusContext
    from plugin.sdk.plugin.database import PluginDatabase
    from plugin.sdk.plugin.state import PluginState
    from plugin.sdk.plugin.store import PluginStore

_LISTED_FIELDS = (
    "id", "name", "description", "event_type", "kind", "dynamic", "auto_start", "timeout",
    "model_validate", "input_schema", "llm_result_fields", "llm_result_schema", "metadata",
)  # fmt: skip


class NekoPluginBase(RunReporting):
    """A subclass may assign or redefine any attribute here.

    That is why they are cached properties, and why the class keeps its own state under mangled
    names: plugins already use nearly every plain one.
    """

    def __init__(self, ctx: PluginContext) -> None:
        self.ctx = self.__ctx = ctx
        self._host_link = ctx.link
        self.__routers: list[PluginRouter] = []
        ctx.registry.adopt(self)

    # Identity and folders

    @cached_property
    def plugin_id(self) -> str:
        return self.__ctx.plugin_id

    @cached_property
    def metadata(self) -> Table:
        """The manifest's [plugin] table."""
        return dict(self.__ctx.metadata)

    @cached_property
    def plugin_dir(self) -> Path:
        """The folder of the plugin's code. An upgrade replaces it."""
        return self.__ctx.config_path.parent

    @cached_property
    def config_dir(self) -> Path:
        return self.__ctx.config_path.parent

    @cached_property
    def storage_dir(self) -> Path:
        return Path(self.__ctx.launch.storage_dir)

    @cached_property
    def runtime_config_path(self) -> Path:
        return self.__ctx.runtime_config_path

    def data_path(self, *parts: str | Path) -> Path:
        """A path for files that must last. Nothing is created."""
        return Path(self.__ctx.launch.storage_dir, "data", *parts)

    def cache_path(self, *parts: str | Path) -> Path:
        """A path for files that can be made again. Nothing is created."""
        return Path(self.__ctx.launch.storage_dir, "cache", *parts)

    # Services

    @cached_property
    def config(self) -> PluginConfig:
        return PluginConfig(self.__ctx)

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.__ctx)

    @cached_property
    def system_info(self) -> SystemInfo:
        return SystemInfo(self.__ctx)

    @cached_property
    def bus(self) -> "SdkBusContext":
        return self.__ctx.bus

    @cached_property
    def i18n(self) -> PluginI18n:
        launch = self.__ctx.launch
        return load_translations(Path(launch.locales_dir), default_locale=launch.default_locale)

    @cached_property
    def store(self) -> "PluginStore":
        from plugin.sdk.plugin.store import PluginStore

        launch = self.__ctx.launch
        folder = NekoPluginBase.data_path(self)
        return PluginStore(
            plugin_id=launch.plugin_id, plugin_dir=folder, enabled=launch.store_enabled
        )

    @cached_property
    def db(self) -> "PluginDatabase":
        from plugin.sdk.plugin.database import PluginDatabase

        launch = self.__ctx.launch
        return PluginDatabase(
            plugin_id=launch.plugin_id,
            plugin_dir=NekoPluginBase.data_path(self),
            enabled=launch.database_enabled,
            db_name=launch.database_name,
        )

    @cached_property
    def state(self) -> "PluginState":
        return self.__ctx.state

    def report_status(self, status: Table) -> None:
        """Show a free-form status in the manager. This never raises."""
        self.__ctx.update_status(status)

    def push_message(self, **options: Unpack[PushOptions]) -> PushMessageResult:
        """Send a message to the user, the model or both. Check `submitted` in the receipt."""
        return submit(self._host_link, options)

    # Logging

    @cached_property
    def logger(self) -> PluginLogger:
        return self.__ctx.logger

    @cached_property
    def sdk_logger(self) -> PluginLogger:
        return self.__ctx.logger

    def get_logger(self, suffix: str | None = None) -> PluginLogger:
        return get_plugin_logger(self.__ctx.plugin_id, suffix)

    def logger_component(self, suffix: str | None = None) -> str:
        return component_name(self.__ctx.plugin_id, suffix)

    def setup_logger(
        self, *, level: str | None = None, force: bool = False, suffix: str | None = None
    ) -> PluginLogger:
        logger = get_plugin_logger(self.__ctx.plugin_id, suffix)
        if level is not None:
            logger.setLevel(level_number(level))
        return logger

    def enable_file_logging(
        self,
        *,
        log_dir: str | Path | None = None,
        log_level: str = "INFO",
        max_bytes: int | None = None,
        backup_count: int | None = None,
    ) -> PluginLogger:
        """Set the level. The log is always in a file, whose place and size the host decides."""
        if any(size is not None and size <= 0 for size in (max_bytes, backup_count)):
            raise ValueError("max_bytes and backup_count must be above 0.")
        self.logger = self.file_logger = self.setup_logger(level=log_level)
        return self.logger

    # Entries

    def register_dynamic_entry(
        self,
        entry_id: str,
        handler: Callable[..., Any],
        name: Text = "",
        description: Text = "",
        input_schema: Table | None = None,
        kind: EntryKind = "action",
        auto_start: bool = False,
        timeout: float | None = None,
        llm_result_fields: list[str] | None = None,
    ) -> bool:
        """Add an entry now. Its schema is never inferred. Raises if the id is taken."""
        meta = EventMeta(
            ENTRY,
            entry_id,
            name,
            description,
            input_schema,
            kind,
            auto_start,
            timeout=timeout,
            llm_result_fields=llm_result_fields,
            dynamic=True,
        )
        self.__ctx.registry.add(EventHandler(meta, handler))
        return True

    def unregister_dynamic_entry(self, entry_id: str) -> bool:
        return self.__ctx.registry.remove((ENTRY, entry_id))

    def enable_entry(self, entry_id: str) -> bool:
        return self.__ctx.registry.set_enabled((ENTRY, entry_id), True)

    def disable_entry(self, entry_id: str) -> bool:
        """Hide a dynamic entry and refuse calls to it. False for any other id."""
        return self.__ctx.registry.set_enabled((ENTRY, entry_id), False)

    def is_entry_enabled(self, entry_id: str) -> bool | None:
        registry, key = self.__ctx.registry, (ENTRY, entry_id)
        return key in registry.active or (False if key in registry.all() else None)

    def list_entries(self, include_disabled: bool = False) -> list[Table]:
        """Describe every handler: entries, tools, timers and lifecycle handlers."""
        registry = self.__ctx.registry
        listed = [
            {name: getattr(meta, name) for name in _LISTED_FIELDS}
            | {"enabled": key in registry.active}
            for key, (meta, _) in registry.all().items()
            if meta.event_type != UI_CONTEXT
        ]
        return [entry for entry in listed if include_disabled or entry["enabled"]]

    def collect_entries(self, wrap_with_hooks: bool = True) -> dict[str, EventHandler]:
        """The handlers by id, as they were written. Hooks run on calls through the host only."""
        active = self.__ctx.registry.active.copy().items()
        entries_last = sorted(active, key=lambda item: item[0][0] == ENTRY)
        return {id: handler for (kind, id), handler in entries_last if kind != UI_CONTEXT}

    # Tools

    def register_llm_tool(
        self,
        *,
        name: str,
        description: Text,
        parameters: Table | None,
        handler: Callable[..., Any],
        timeout: float = 30.0,
        role: str | None = None,
    ) -> bool:
        tool = define_tool(name, description, parameters, timeout, role)
        self.__ctx.registry.add(EventHandler(tool.as_entry(), handler))
        return True

    def unregister_llm_tool(self, name: str) -> bool:
        return self.__ctx.registry.remove((ENTRY, entry_id_for_tool(name)))

    def list_llm_tools(self) -> list[Table]:
        tools = (LlmToolMeta.of_entry(meta) for meta, _ in self.__ctx.registry.all().values())
        return [asdict(tool) for tool in tools if tool]

    # Routers

    def include_router(self, router: PluginRouter, *, prefix: str = "") -> None:
        if prefix:
            router.set_prefix(prefix)
        router.bind_to(self)
        if router not in self.__routers:
            self.__routers.append(router)

    def exclude_router(self, router_or_name: PluginRouter | str) -> bool:
        router = (
            self.get_router(router_or_name) if isinstance(router_or_name, str) else router_or_name
        )
        if router is None or router not in self.__routers:
            return False
        self.__routers.remove(router)
        router.bind_to(None)
        return True

    def get_router(self, name: str) -> PluginRouter | None:
        return next((router for router in self.__routers if router.name() == name), None)

    def list_routers(self) -> list[str]:
        return [router.name() for router in self.__routers]

    # Pages

    def register_static_ui(
        self,
        directory: str | Path = "static",
        *,
        index_file: str = "index.html",
        cache_control: str = "public, max-age=3600",
    ) -> bool:
        """Serve a folder, which may also be under `data_path()`. False if the index is missing."""
        folder = self.__ctx.config_path.parent / directory
        return self.__ctx.pages.set_static_ui(folder, index_file, cache_control)

    def get_static_ui_config(self) -> Table | None:
        if static_ui := self.__ctx.pages.static_ui:
            return {"enabled": True, "plugin_id": self.plugin_id, **structs.asdict(static_ui)}
        return None

    def set_list_actions(self, actions: Iterable[Mapping[str, Any]]) -> bool:
        """Replace the items that this plugin adds to its menu in the manager."""
        self.__ctx.pages.set_list_actions(actions)
        return True

    def register_list_action(self, action: Mapping[str, Any]) -> bool:
        return self.set_list_actions([*self.get_list_actions(), action])

    def clear_list_actions(self) -> None:
        self.set_list_actions([])

    def get_list_actions(self) -> list[Table]:
        return [plain(action) for action in self.__ctx.pages.list_actions.values()]
