"""Decorators that make a method a handler. Each returns the function itself.

`permissions` tells a reader which of the manifest's a handler uses. It grants nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from nekohost.wire.messages import ENTRY, LIFECYCLE, Table, Text
from plugin.sdk import EVENT_META_ATTR, NEKO_PLUGIN_TAG
from plugin.sdk.plugin.hooks import hook
from plugin.sdk.plugin.meta import EntryKind, EventMeta, F, mark, non_blank

C = TypeVar("C", bound=type)

QUICK_ACTION_ATTR = "__neko_quick_action__"


def neko_plugin(cls: C) -> C:
    """Mark the class that the manifest's `entry` names."""
    setattr(cls, NEKO_PLUGIN_TAG, True)
    return cls


def plugin_entry(
    *,
    id: str | None = None,
    name: Text | None = None,
    description: Text = "",
    input_schema: Table | None = None,
    params: type | None = None,
    kind: EntryKind = "action",
    auto_start: bool = False,
    persist: bool | None = None,
    model_validate: bool = True,
    timeout: float | None = None,
    llm_result_fields: list[str] | None = None,
    llm_result_model: type | None = None,
    fields: type | None = None,
    metadata: Table | None = None,
    permissions: Sequence[str] | None = None,
    quick_action: bool = False,
) -> Callable[[F], F]:
    """Make a method callable by people, by the model and by other plugins."""
    if input_schema is not None and params is not None:
        raise ValueError("Give plugin_entry either input_schema or params, not both.")
    if sum(option is not None for option in (llm_result_fields, llm_result_model, fields)) > 1:
        raise ValueError("Give only one of llm_result_fields, llm_result_model and fields.")
    return _handler(
        ENTRY,
        id,
        metadata,
        name=name,
        description=description,
        input_schema=input_schema,
        params=params,
        kind=kind,
        auto_start=auto_start,
        persist=persist,
        model_validate=model_validate,
        timeout=timeout,
        llm_result_fields=llm_result_fields,
        llm_result_model=llm_result_model or fields,
        quick_action=quick_action,
    )


def on_event(
    *,
    event_type: str,
    id: str | None = None,
    name: Text | None = None,
    description: Text = "",
    input_schema: Table | None = None,
    kind: EntryKind = "action",
    auto_start: bool = False,
    persist: bool | None = None,
    mode: str | None = None,
    seconds: float | None = None,
    extra: Table | None = None,
    metadata: Table | None = None,
    permissions: Sequence[str] | None = None,
) -> Callable[[F], F]:
    """Handle an event of any type. The other decorators are shorter forms of this one."""
    if seconds is not None and not seconds > 0:
        raise ValueError(f"seconds must be above 0, not {seconds}.")
    schedule = {"mode": mode, "seconds": seconds} if seconds else {}
    return _handler(
        event_type,
        id,
        metadata,
        name=name,
        description=description,
        input_schema=input_schema,
        kind=kind,
        auto_start=auto_start,
        persist=persist,
        extra={**(extra or {}), **schedule},
    )


def lifecycle(
    *,
    id: str,
    name: Text | None = None,
    description: Text = "",
    metadata: Table | None = None,
    permissions: Sequence[str] | None = None,
) -> Callable[[F], F]:
    """Run at `startup`, `shutdown`, `config_change`, `freeze` or `unfreeze`."""
    return _handler(LIFECYCLE, id, metadata, name=name, description=description, kind="lifecycle")


def timer_interval(
    *,
    id: str,
    seconds: float,
    setting: str | None = None,
    name: Text | None = None,
    description: Text = "",
    auto_start: bool = True,
    metadata: Table | None = None,
    permissions: Sequence[str] | None = None,
) -> Callable[[F], F]:
    """Run right after startup, and again `seconds` after each run ends.

    `setting` is a key of the config, such as "settings.poll_seconds", that overrides `seconds`.
    """
    if setting is not None and not (isinstance(setting, str) and all(setting.split("."))):
        raise ValueError(f"setting must be a key such as 'settings.poll_seconds', not {setting!r}.")
    return on_event(
        event_type="timer",
        id=id,
        name=name,
        description=description,
        kind="timer",
        auto_start=auto_start,
        mode="interval",
        seconds=seconds,
        extra={"setting": setting} if setting else None,
        metadata=metadata,
    )


def message(
    *,
    id: str,
    name: Text | None = None,
    description: Text = "",
    input_schema: Table | None = None,
    source: str | None = None,
    metadata: Table | None = None,
    permissions: Sequence[str] | None = None,
) -> Callable[[F], F]:
    """Receive each of the user's chat messages, as `text`, `sender` and `role`."""
    return _handler(
        "message",
        id,
        {**(metadata or {}), **({"source": source} if source else {})},
        name=name,
        description=description,
        input_schema=input_schema,
        kind="consumer",
    )


def custom_event(
    *,
    event_type: str,
    id: str,
    name: Text | None = None,
    description: Text = "",
    input_schema: Table | None = None,
    kind: EntryKind = "custom",
    auto_start: bool = False,
    trigger_method: str = "message",
    metadata: Table | None = None,
    permissions: Sequence[str] | None = None,
) -> Callable[[F], F]:
    """Handle `plugins.call_event("<plugin>:<event_type>:<id>")`."""
    return _handler(
        event_type,
        id,
        metadata,
        name=name,
        description=description,
        input_schema=input_schema,
        kind=kind,
        auto_start=auto_start,
        extra={"trigger_method": trigger_method},
    )


def quick_action(*, icon: str | None = None, priority: int = 0) -> Callable[[F], F]:
    """Put an entry at the top of the manager's command palette, higher `priority` first."""
    return lambda function: mark(function, QUICK_ACTION_ATTR, {"icon": icon, "priority": priority})


def _handler(
    event_type: str, id: str | None, metadata: Table | None, **options: Any
) -> Callable[[F], F]:
    non_blank(event_type, "event_type")
    if id is not None:
        non_blank(id, "id")

    def decorate(function: F) -> F:
        handler_id = id or function.__name__
        meta = EventMeta(event_type, handler_id, metadata=dict(metadata or {}), **options)
        return mark(function, EVENT_META_ATTR, meta)

    return decorate


class plugin:
    """The same decorators under short names: `@plugin.entry(...)`."""

    entry = staticmethod(plugin_entry)
    event = staticmethod(on_event)
    lifecycle = staticmethod(lifecycle)
    timer = staticmethod(timer_interval)
    message = staticmethod(message)
    custom_event = staticmethod(custom_event)
    hook = staticmethod(hook)
