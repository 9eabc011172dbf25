"""The less common names: helpers for results, and every name of every error."""

from plugin.sdk import SDK_VERSION
from plugin.sdk.plugin.config import PluginConfig
from plugin.sdk.plugin.database import PluginDatabase
from plugin.sdk.plugin.errors import (
    ConflictError,
    ErrorCode,
    LlmResultValidationError,
    NotFoundError,
    PluginCallError,
    ResultError,
    SdkError,
    TransportError,
    ValidationError,
)
from plugin.sdk.plugin.logger import LogLevel, get_plugin_logger
from plugin.sdk.plugin.meta import EventMeta
from plugin.sdk.plugin.plugins import Plugins
from plugin.sdk.plugin.results import (
    Err,
    Ok,
    Result,
    bind_result,
    capture,
    is_err,
    is_ok,
    map_err_result,
    map_result,
    match_result,
    raise_for_err,
    unwrap,
    unwrap_or,
)
from plugin.sdk.plugin.router import PluginRouter
from plugin.sdk.plugin.store import PluginStore
from plugin.sdk.plugin.system_info import SystemInfo

must = unwrap
AuthorizationError = SdkError
CapabilityUnavailableError = TransportError
EntryConflictError = ConflictError
InvalidArgumentError = PluginConfigError = ConfigPathError = ValidationError
ConfigProfileError = ConfigValidationError = ValidationError
InvalidEntryRefError = InvalidEventRefError = PluginRouterError = PluginCallError
CircularCallError = CallChainTooDeepError = PluginCallError

__all__ = [
    "SDK_VERSION", "AuthorizationError", "CallChainTooDeepError", "CapabilityUnavailableError",
    "CircularCallError", "ConfigPathError", "ConfigProfileError", "ConfigValidationError",
    "ConflictError", "EntryConflictError", "Err", "ErrorCode", "EventMeta", "InvalidArgumentError",
    "InvalidEntryRefError", "InvalidEventRefError", "LlmResultValidationError", "LogLevel",
    "NotFoundError", "Ok", "PluginCallError", "PluginConfig", "PluginConfigError", "PluginDatabase",
    "PluginRouter", "PluginRouterError", "PluginStore", "Plugins", "Result", "ResultError",
    "SdkError", "SystemInfo", "TransportError", "ValidationError", "bind_result", "capture",
    "get_plugin_logger", "is_err", "is_ok", "map_err_result", "map_result", "match_result", "must",
    "raise_for_err", "unwrap", "unwrap_or",
]  # fmt: skip
