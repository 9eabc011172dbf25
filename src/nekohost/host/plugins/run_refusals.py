"""The rights that were refused during a run, which its caller is told of.

A plugin may catch a refusal, and report as whole what it did only in part.
"""

from contextvars import ContextVar
from typing import TypeAlias

from nekohost.wire.rights import Right

MAX_PER_RUN = 5

RunRefusals: TypeAlias = dict[Right, str]
"""Each right with its explanation."""

current_refusals: ContextVar[RunRefusals | None] = ContextVar("current_refusals", default=None)
"""Those of the run for which a plugin's request is being served."""


def add_refusal(refusals: RunRefusals | None, right: Right, message: str) -> None:
    if refusals is not None and len(refusals) < MAX_PER_RUN:
        refusals.setdefault(right, message)
