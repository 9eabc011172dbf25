"""Which parts of the N.E.K.O application a plugin can use.

A worker offers exactly these. `neko-plugin check` and the install plan warn of any other.
"""

import re

APPLICATION_PACKAGES = (
    "brain",
    "config",
    "main_logic",
    "main_routers",
    "memory",
    "plugin",
    "utils",
)
"""The top-level packages of N.E.K.O."""

_CONSTANTS = (
    "EVENT_META_ATTR HOOK_META_ATTR NEKO_PLUGIN_META_ATTR NEKO_PLUGIN_TAG PERSIST_ATTR SDK_VERSION"
)
_OCR = (
    "DEFAULT_RAPIDOCR_ENGINE_TYPE DEFAULT_RAPIDOCR_LANG_TYPE DEFAULT_RAPIDOCR_MODEL_TYPE"
    " DEFAULT_RAPIDOCR_OCR_VERSION OcrTextBox RapidOcrBackend inspect_rapidocr_installation"
)
_NAMES_BY_MODULE = {
    "config": (
        "MAIN_SERVER_PORT MEMORY_SERVER_PORT TOOL_SERVER_PORT USER_PLUGIN_BASE"
        " USER_PLUGIN_SERVER_PORT"
    ),
    "config.network": "resolve_user_plugin_base",
    "config.prompts_sys": "CONTEXT_SUMMARY_READY SESSION_INIT_PROMPT",
    "main_logic": "",
    "main_logic.omni_offline_client": "OmniOfflineClient",
    "plugin.logging_config": "get_logger",
    "plugin.plugins._shared": "",
    "plugin.plugins._shared.rapidocr": _OCR,
    "plugin.plugins._shared.rapidocr.ocr_backends": _OCR,
    "plugin.plugins._shared.rapidocr.rapidocr_support": _OCR,
    "plugin.sdk.shared": "",
    "plugin.sdk.shared.constants": _CONSTANTS,
    "plugin.sdk.shared.core": "",
    "plugin.sdk.shared.core.base_runtime": "resolve_runtime_data_root",
    "plugin.sdk.shared.core.router": "PluginRouter",
    "plugin.sdk.shared.i18n": "PluginI18n load_plugin_i18n_from_dir tr",
    "utils": "",
    "utils.config_manager": "get_config_manager",
    "utils.file_utils": (
        "atomic_write_json atomic_write_json_async atomic_write_text atomic_write_text_async"
        " read_json read_json_async robust_json_loads"
    ),
    "utils.internal_http_client": "get_internal_http_client",
    "utils.language_utils": (
        "get_global_language get_global_language_full is_supported_language_code"
        " normalize_language_code"
    ),
    "utils.llm_client": (
        "AIMessage BaseMessage ChatOpenAI HumanMessage SystemMessage create_chat_llm"
        " create_chat_llm_async"
    ),
    "utils.token_tracker": "llm_call_context set_call_type",
    "utils.tokenize": "count_tokens truncate_to_tokens",
}
OFFERED = {module: names.split() for module, names in _NAMES_BY_MODULE.items()}
"""The names in each module."""

SERVER_PORTS = {"MAIN_SERVER_PORT": 48911, "MEMORY_SERVER_PORT": 48912, "TOOL_SERVER_PORT": 48915}
ROUTE_GROUPS = (
    "agent|card-drop|characters|cloudsave|config|emotion|game|get_window_title|jukebox|live2d"
    "|memory|model|proactive|proactive_chat|screenshot|steam|storage|token-usage|tools|translate"
    "|vmc|watch-together"
)
"""A pattern for what follows `/api/` on those servers."""
ANSWERED_ROUTES = (
    "/api/characters",
    "/api/characters/current_catgirl",
    "/api/memory/recent_file",
    "/api/memory/recent_files",
    "/api/tools",
)

_LACKING_ON_CTX = (
    "_effective_config call_chain current_entry_id export_push_async export_push_binary"
    " export_push_binary_url export_push_text export_push_url get_current_entry_meta handler_ctx"
    " message_queue query_memory_async query_memory_sync query_plugins_async query_plugins_sync"
    " reply_tail require_run_id run_progress run_update_async run_update_sync status_queue"
    " trigger_plugin_event_async trigger_plugin_event_sync"
)
LACKING_ON_CTX = _LACKING_ON_CTX.split()
"""They are listed, since plugins also give the name `ctx` to objects of their own."""

_WITH_NOTHING_BEHIND_IT = "config.MEMORY_SERVER_PORT"
_SDK_OR_A_PLUGIN = r"plugin(\.sdk(\.plugin(\..+)?|\.[A-Z_*]+)?|\.plugins(\.(?!_shared\b).+)?)?"


def is_lacking(imported: str) -> bool:
    """Whether a dotted name is a part of N.E.K.O that a plugin cannot use here."""
    top = imported.partition(".")[0]
    if top not in APPLICATION_PACKAGES or re.fullmatch(_SDK_OR_A_PLUGIN, imported):
        return False
    module, _, name = imported.rpartition(".")
    is_offered = imported in OFFERED or (module in OFFERED and name in ("*", *OFFERED[module]))
    return not is_offered or imported == _WITH_NOTHING_BEHIND_IT
