"""Decorators for code that runs before, after, around or instead of the plugin's own entries."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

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


before_entry = partial(hook, timing="before")
after_entry = partial(hook, timing="after")
around_entry = partial(hook, timing="around")
replace_entry = partial(hook, timing="replace")
