"""Decorators for code that runs before, after, around or instead of the plugin's own entries."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, get_args

from plugin.sdk import HOOK_META_ATTR
from plugin.sdk.plugin.meta import F, mark

Timing: TypeAlias = Literal["before", "after", "around", "replace"]


class HookMeta(NamedTuple):
    target: str
    timing: Timing
    priority: int
    condition: str | None


class Hook(NamedTuple):
    meta: HookMeta
    handler: Callable[..., Any]
    owner: object


def hook(
    *,
    target: str = "*",
    timing: Timing = "before",
    priority: int = 0,
    condition: str | None = None,
) -> Callable[[F], F]:
    """Hook the entry `target`, or all entries. Lower `priority` runs first.

    `condition` names a method that is called with `(entry_id, args)` and may veto the hook.
    """
    if timing not in get_args(Timing):
        raise ValueError(f"timing must be one of {get_args(Timing)}, not {timing!r}.")
    meta = HookMeta(target, timing, priority, condition)
    return lambda function: mark(function, HOOK_META_ATTR, meta)


class _TimedHook(Protocol):
    def __call__(
        self, *, target: str = "*", priority: int = 0, condition: str | None = None
    ) -> Callable[[F], F]: ...


def _timed(timing: Timing) -> _TimedHook:
    def decorator(
        *, target: str = "*", priority: int = 0, condition: str | None = None
    ) -> Callable[[F], F]:
        return hook(target=target, timing=timing, priority=priority, condition=condition)

    return decorator


before_entry = _timed("before")
after_entry = _timed("after")
around_entry = _timed("around")
replace_entry = _timed("replace")
