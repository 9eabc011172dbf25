"""Private and retired members of N.E.K.O's SDK classes that published plugins use."""

from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from nekohost.wire.messages import StaticUi, Table
from nekohost.wire.values import to_builtins
from nekohost.worker.neko_compat.after_import import after_import
from plugin.sdk.plugin import LlmToolMeta, NekoPluginBase, PluginContext, unwrap


class _Computed:
    """Like a property, but a plugin that uses the name for something else may assign it."""

    def __init__(self, compute: Callable[[Any], object]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else self._compute(instance)


class _Context(PluginContext):
    @property
    def _current_lanlan(self) -> str | None:
        return self.current_lanlan

    @_current_lanlan.setter
    def _current_lanlan(self, name: str | None) -> None:
        """Plugins reset it because N.E.K.O's goes stale. This one follows each call."""

    @_Computed
    def _host_ctx(self) -> PluginContext:
        return self

    async def push_message_async(self, **options: Any) -> Any:
        return self.push_message(**options)


class _Plugin(NekoPluginBase):
    @_Computed
    def _static_ui_config(self) -> Table | None:
        return self.get_static_ui_config()

    @_Computed
    def _llm_tools(self) -> dict[str, LlmToolMeta]:
        return {tool["name"]: LlmToolMeta(**tool) for tool in self.list_llm_tools()}

    @_Computed
    def _routers(self) -> list[object]:
        return [self.get_router(name) for name in self.list_routers()]

    def register_music_domains(self, domains: str | Iterable[str]) -> None:
        listed = [domains] if isinstance(domains, str) else list(domains)
        part = {"type": "ui_action", "action": "media_allowlist_add", "domains": listed}
        self.push_message(source=self.plugin_id, ai_behavior="blind", parts=[part])

    def _notify_llm_tool_registered(self, meta: LlmToolMeta) -> None:
        self.ctx.registry.announce()

    def _notify_static_ui_registered(self, config: Table) -> None:
        given = StaticUi(
            **{key: config[key] for key in StaticUi.__struct_fields__ if key in config}
        )
        self.register_static_ui(
            given.directory, index_file=given.index_file, cache_control=given.cache_control
        )


def _add_store_members(_: ModuleType) -> None:
    from plugin.sdk.plugin.key_value_table import assignment
    from plugin.sdk.plugin.store import PluginStore

    class _Store(PluginStore):
        @_Computed
        def _db_path(self) -> Path:
            return self.table.path

        def _read_value(self, key: str, default: Any = None) -> Any:
            return unwrap(self.attempt(self.table.get, key, default))

        def _write_value(self, key: str, value: Any) -> None:
            def write() -> None:
                self.table.writes.write_blocking(assignment(key, to_builtins(value)))

            unwrap(self.attempt(write))

    _add_to_base(_Store)


def _add_to_base(subclass: type) -> None:
    for name, member in vars(subclass).items():
        if not name.startswith("__"):
            setattr(subclass.__mro__[1], name, member)


def add_private_members() -> None:
    _add_to_base(_Context)
    _add_to_base(_Plugin)
    after_import({"plugin.sdk.plugin.store": _add_store_members})
