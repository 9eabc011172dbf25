"""Constants that every part of the SDK shares. Plugins import from `plugin.sdk.plugin`."""

from nekohost.wire import SDK_VERSION

NEKO_PLUGIN_TAG = "__neko_plugin__"
NEKO_PLUGIN_META_ATTR = "__neko_plugin_meta__"
EVENT_META_ATTR = "__neko_event_meta__"
HOOK_META_ATTR = "__neko_hook_meta__"
PERSIST_ATTR = "_neko_persist"

__all__ = [
    "EVENT_META_ATTR",
    "HOOK_META_ATTR",
    "NEKO_PLUGIN_META_ATTR",
    "NEKO_PLUGIN_TAG",
    "PERSIST_ATTR",
    "SDK_VERSION",
]
