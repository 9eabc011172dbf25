"""Private members of N.E.K.O's SDK classes that several published plugins use."""

from functools import cached_property
from pathlib import Path
from typing import Any

from nekohost.wire.messages import StaticUi, Table
from nekohost.wire.values import to_builtins
from plugin.sdk.plugin import LlmToolMeta, NekoPluginBase, PluginContext, PluginStore, unwrap


class _Store(PluginStore):
    @property
    def _db_path(self) -> Path:
        return self.table.path

    def _read_value(self, key: str, default: Any = None) -> Any:
        return unwrap(self.attempt(self.table.get, key, default))

    def _write_value(self, key: str, value: Any) -> None:
        unwrap(self.attempt(self.table.set, key, to_builtins(value)))


class _Context(PluginContext):
    @property
    def _current_lanlan(self) -> str | None:
        return self.current_lanlan

    @_current_lanlan.setter
    def _current_lanlan(self, name: str | None) -> None:
        """Plugins reset it because N.E.K.O's goes stale. This one follows each call."""

    @property
    def _host_ctx(self) -> PluginContext:
        return self

    async def push_message_async(self, **options: Any) -> Any:
        return self.push_message(**options)


class _Plugin(NekoPluginBase):
    @cached_property
    def _static_ui_config(self) -> Table | None:
        return self.get_static_ui_config()

    @property
    def _llm_tools(self) -> dict[str, LlmToolMeta]:
        return {tool["name"]: LlmToolMeta(**tool) for tool in self.list_llm_tools()}

    def _notify_llm_tool_registered(self, meta: LlmToolMeta) -> None:
        self.ctx.registry.announce()

    def _notify_static_ui_registered(self, config: Table) -> None:
        given = StaticUi(
            **{key: config[key] for key in StaticUi.__struct_fields__ if key in config}
        )
        self.register_static_ui(
            given.directory, index_file=given.index_file, cache_control=given.cache_control
        )


def add_private_members() -> None:
    """Each class above lends its members to its base."""
    for lender in (_Store, _Context, _Plugin):
        for name, member in vars(lender).items():
            if not name.startswith("__"):
                setattr(lender.__mro__[1], name, member)
