"""The plugin's logger: the standard library's, which also takes `{}` placeholders."""

import logging
import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any

from nekohost.wire.messages import Table

_PERCENT_PLACEHOLDER = re.compile(r"%(\(\w+\))?[-#+0-9.]*[a-z]")


class LogLevel(StrEnum):
    TRACE = "TRACE"
    DEBUG = "DEBUG"
    INFO = "INFO"
    WARNING = "WARNING"
    ERROR = "ERROR"
    CRITICAL = "CRITICAL"


def level_number(level: str | int) -> int:
    if isinstance(level, int):
        return level
    levels = {**logging.getLevelNamesMapping(), "TRACE": logging.DEBUG, "SUCCESS": logging.INFO}
    if level.upper() not in levels:
        raise ValueError(f"The log level must be one of {', '.join(LogLevel)}, not {level!r}.")
    return levels[level.upper()]


def _at(level: int, **defaults: Any) -> Callable[..., None]:
    def log(self: "PluginLogger", msg: object = "", /, *args: Any, **fields: Any) -> None:
        stacklevel = fields.pop("stacklevel", 1) + 1
        self.log(level, msg, *args, **{**defaults, **fields, "stacklevel": stacklevel})

    return log


class PluginLogger(logging.LoggerAdapter[logging.Logger]):
    """Keywords that `logging` does not know, and bound ones, are added to the line."""

    def __init__(
        self, logger: logging.Logger, fields: Table | None = None, exception: Any = None
    ) -> None:
        super().__init__(logger)
        self._fields = fields or {}
        self._exception = exception

    def log(self, level: int | str, msg: object, /, *args: Any, **fields: Any) -> None:  # type: ignore[override]
        number = level_number(level)
        if not self.logger.isEnabledFor(number):
            return
        options = {
            "exc_info": fields.pop("exc_info", self._exception),
            "stack_info": fields.pop("stack_info", False),
            "stacklevel": fields.pop("stacklevel", 1) + 1,
        }
        extra = fields.pop("extra", None) or {}
        text = _render(msg, args, {**self._fields, **extra, **fields})
        self.logger.log(number, text, **options)

    trace = debug = _at(logging.DEBUG)
    info = success = _at(logging.INFO)
    warning = warn = _at(logging.WARNING)
    error = _at(logging.ERROR)
    exception = _at(logging.ERROR, exc_info=True)
    critical = _at(logging.CRITICAL)

    def bind(self, **fields: Any) -> "PluginLogger":
        return PluginLogger(self.logger, {**self._fields, **fields}, self._exception)

    def opt(self, *, exception: Any = None, **_loguru_options: Any) -> "PluginLogger":
        return PluginLogger(self.logger, self._fields, exception)


def get_plugin_logger(plugin_id: str, suffix: str | None = None) -> PluginLogger:
    """A logger whose lines go to this plugin's log."""
    return PluginLogger(logging.getLogger(component_name(plugin_id, suffix)))


def component_name(plugin_id: str, suffix: str | None) -> str:
    return f"plugin.{plugin_id}.{suffix}" if suffix else f"plugin.{plugin_id}"


def _render(message: object, args: tuple[Any, ...], fields: Table) -> str:
    try:
        text = _fill(str(message), args) if args else str(message)
        return " ".join([text, *(f"{name}={value!r}" for name, value in fields.items())])
    except Exception as error:  # noqa: BLE001 - the plugin's own __str__ or __repr__ raised
        template = message if isinstance(message, str) else type(message).__name__
        return f"{template} (a value could not be shown: {error!r})"


def _fill(template: str, args: tuple[Any, ...]) -> str:
    # The pattern leaves out the space flag, which would find a placeholder in "{}% done".
    if _PERCENT_PLACEHOLDER.search(template):
        try:
            return template % (args[0] if len(args) == 1 and isinstance(args[0], Mapping) else args)
        except (TypeError, ValueError, KeyError):
            pass
    if "{" in template:
        try:
            return template.format(*args)
        except (TypeError, ValueError, LookupError, AttributeError):
            pass
    return " ".join([template, *map(repr, args)])
