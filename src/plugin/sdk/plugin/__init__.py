"""Everything that a plugin imports."""

from importlib import import_module
from typing import TYPE_CHECKING

from nekohost.support.translations import PluginI18n
from plugin.sdk import NEKO_PLUGIN_META_ATTR, NEKO_PLUGIN_TAG
from plugin.sdk.plugin import ui
from plugin.sdk.plugin.base import NekoPluginBase
from plugin.sdk.plugin.config import PluginConfig
from plugin.sdk.plugin.context import PluginContext
from plugin.sdk.plugin.decorators import (
    custom_event,
    lifecycle,
    message,
    neko_plugin,
    on_event,
    plugin,
    plugin_entry,
    quick_action,
    timer_interval,
)
from plugin.sdk.plugin.errors import CardSubmissionError, SdkError, TransportError
from plugin.sdk.plugin.hooks import after_entry, around_entry, before_entry, hook, replace_entry
from plugin.sdk.plugin.i18n import tr
from plugin.sdk.plugin.llm_tool import LlmToolMeta, llm_tool
from plugin.sdk.plugin.logger import get_plugin_logger
from plugin.sdk.plugin.meta import EntryKind
from plugin.sdk.plugin.plugins import Plugins
from plugin.sdk.plugin.push import PushMessageResult
from plugin.sdk.plugin.results import Err, Ok, Result, unwrap, unwrap_or
from plugin.sdk.plugin.router import PluginRouter
from plugin.sdk.plugin.system_info import SystemInfo

if TYPE_CHECKING:
    from plugin.sdk.plugin.activity import OsActivitySnapshot, get_os_activity_snapshot
    from plugin.sdk.plugin.cards import ChatCard, PluginView
    from plugin.sdk.plugin.plugin_meta import PluginMeta
    from plugin.sdk.plugin.settings import PluginSettings, SettingsField
    from plugin.sdk.plugin.store import PluginStore
else:
    # Most plugins need none of these, which would slow every start.
    _IMPORTED_AT_FIRST_USE = {
        "activity": ("OsActivitySnapshot", "get_os_activity_snapshot"),
        "cards": ("ChatCard", "PluginView"),
        "plugin_meta": ("PluginMeta",),
        "settings": ("PluginSettings", "SettingsField"),
        "store": ("PluginStore",),
    }

    def __getattr__(name):
        for module, names in _IMPORTED_AT_FIRST_USE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "NEKO_PLUGIN_META_ATTR",
    "NEKO_PLUGIN_TAG",
    "CardSubmissionError",
    "ChatCard",
    "EntryKind",
    "Err",
    "LlmToolMeta",
    "NekoPluginBase",
    "Ok",
    "OsActivitySnapshot",
    "PluginConfig",
    "PluginContext",
    "PluginI18n",
    "PluginMeta",
    "PluginRouter",
    "PluginSettings",
    "PluginStore",
    "PluginView",
    "Plugins",
    "PushMessageResult",
    "Result",
    "SdkError",
    "SettingsField",
    "SystemInfo",
    "TransportError",
    "after_entry",
    "around_entry",
    "before_entry",
    "custom_event",
    "get_os_activity_snapshot",
    "get_plugin_logger",
    "hook",
    "lifecycle",
    "llm_tool",
    "message",
    "neko_plugin",
    "on_event",
    "plugin",
    "plugin_entry",
    "quick_action",
    "replace_entry",
    "timer_interval",
    "tr",
    "ui",
    "unwrap",
    "unwrap_or",
]
