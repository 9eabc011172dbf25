"""Decorators that connect a plugin to its panel."""

from collections.abc import Callable
from typing import Any

from nekohost.wire.messages import UI_CONTEXT, Table, Text
from plugin.sdk.plugin.meta import EventMeta, F, mark, non_blank

UI_CONTEXT_META_ATTR = "__neko_ui_context__"
UI_ACTION_META_ATTR = "__neko_ui_action__"


def context(*, id: str = "main", title: Text | None = None) -> Callable[[F], F]:
    """Make a method's result the `state` of the panel with this context id."""
    settings = {"id": non_blank(id, "id"), "title": title}
    meta = EventMeta(UI_CONTEXT, id, name=title or "")

    def decorate(function: F) -> F:
        mark(function, UI_CONTEXT_META_ATTR, meta)
        return _record(function, UI_CONTEXT_META_ATTR, settings)

    return decorate


def action(
    *,
    id: str | None = None,
    label: Text | None = None,
    icon: str | None = None,
    tone: str = "default",
    group: str | None = None,
    order: int = 0,
    confirm: bool | Text = False,
    refresh_context: bool = True,
) -> Callable[[F], F]:
    """Let the plugin's panels call this entry."""
    settings = {
        "id": id,
        "label": label,
        "icon": icon,
        "tone": tone,
        "group": group,
        "order": order,
        "confirm": confirm,
        "refresh_context": refresh_context,
    }
    return lambda function: _record(function, UI_ACTION_META_ATTR, settings)


def _record(function: F, attribute: str, settings: Table) -> F:
    layer: Any = getattr(function, "__func__", function)
    while layer is not None:
        setattr(layer, attribute, settings)
        layer = getattr(layer, "__wrapped__", None)
    return function
