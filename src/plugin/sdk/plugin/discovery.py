"""Finding the decorated methods of a plugin or router."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import FunctionType
from typing import Any

from nekohost.wire.messages import LIFECYCLE, UI_CONTEXT
from plugin.sdk.plugin.errors import ConflictError
from plugin.sdk.plugin.hooks import Hook, HookMeta
from plugin.sdk.plugin.llm_tool import InferredTool, LlmToolMeta
from plugin.sdk.plugin.meta import EventHandler, EventMeta, HandlerKey, marks_of
from plugin.sdk.plugin.signature import (
    argument_hints,
    model_in,
    with_inferred_arguments,
    with_inferred_schemas,
)

logger = logging.getLogger(__name__)


def discover(owner: object, *, strict: bool) -> tuple[dict[HandlerKey, EventHandler], list[Hook]]:
    """The handlers and hooks of `owner`, in the order of their definition.

    Two methods of one class with one id are an error if `strict`. Otherwise the later one wins.
    """
    handlers: dict[HandlerKey, EventHandler] = {}
    defined_in: dict[HandlerKey, type] = {}
    hooks = []
    for cls, method in _marked_methods(owner):
        for mark in marks_of(method):
            if isinstance(mark, HookMeta):
                hooks.append(Hook(mark, method, owner))
            elif meta := _handler_meta(mark, method):
                rival = handlers.get(meta.key)
                if rival and rival.handler != method and defined_in[meta.key] is cls:
                    names = f"{rival.handler.__name__} and {method.__name__}"
                    clash = f"{names} both have the id {meta.id!r}. Rename one."
                    if strict:
                        raise ConflictError(clash)
                    logger.warning("%s Until then, the second is used.", clash)
                handlers[meta.key], defined_in[meta.key] = EventHandler(meta, method), cls
    return handlers, hooks


def _handler_meta(mark: object, method: Callable[..., Any]) -> EventMeta | None:
    if isinstance(mark, InferredTool):
        return with_inferred_arguments(replace(mark.as_entry(), input_schema=None), method)
    if isinstance(mark, LlmToolMeta):
        return replace(mark.as_entry(), params=_tool_model(mark, method))
    if not isinstance(mark, EventMeta):
        return None
    takes_arguments = mark.event_type not in (LIFECYCLE, UI_CONTEXT)
    return with_inferred_schemas(mark, method) if takes_arguments else mark


def _tool_model(tool: LlmToolMeta, method: Callable[..., Any]) -> Any:
    """A lone model parameter has to be filled, though the tool declares its own schema."""
    hints = argument_hints(method)
    is_lone = len(hints) == 1 and hints.keys().isdisjoint(tool.parameters.get("properties", ()))
    return model_in(*hints.values()) if is_lone else None


def _marked_methods(owner: object) -> Iterator[tuple[type, Callable[..., Any]]]:
    """Look in the classes, never on the instance: a property must not be evaluated."""
    members = {
        name: (cls, member)
        for cls in reversed(type(owner).__mro__)
        for name, member in vars(cls).items()
    }
    for name, (cls, member) in members.items():
        function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
        is_method = isinstance(function, FunctionType) or "__wrapped__" in _own_attributes(function)
        if is_method and marks_of(function):
            yield cls, getattr(owner, name)


def _own_attributes(member: object) -> dict[str, Any]:
    """Wrappers such as `functools.cache` are not functions, but carry the marks all the same."""
    return getattr(member, "__dict__", {}) if callable(member) else {}
