"""Slowing those who guess at the token, without shutting its owner out."""

import logging
import math
import time
from collections import OrderedDict

from nekohost.support.errors import Code, HostError

logger = logging.getLogger(__name__)

FREE_GUESSES = 10
SECONDS_PER_GUESS = 6
MAX_VISITORS = 10_000
UNGUESSABLE_LENGTH = 32
"""A secret this long is accepted from any address, whatever else has come from there."""


class Guesses:
    """Each visitor has a few wrong guesses, and earns them back slowly."""

    def __init__(self) -> None:
        self._forgiven_at: OrderedDict[str, float] = OrderedDict()

    def must_wait(self, visitor: str) -> bool:
        return self._wait(visitor) > 0

    def count(self, visitor: str) -> None:
        """Note a wrong guess, or raise `HostError` if the visitor has none left."""
        if (wait := self._wait(visitor)) > 0:
            message = f"Too many wrong tokens have come from your address. Wait {math.ceil(wait)} s"
            raise HostError(Code.BUSY, f"{message}, or sign in by a link from `nekohost open`.")
        now = time.monotonic()
        before = self._forgiven_at.pop(visitor, 0)
        if before < now:
            logger.warning("A wrong token has come from %s.", visitor)
        self._forgiven_at[visitor] = max(before, now) + SECONDS_PER_GUESS
        if len(self._forgiven_at) > MAX_VISITORS:
            self._forgiven_at.popitem(last=False)

    def _wait(self, visitor: str) -> float:
        owed = self._forgiven_at.get(visitor, -math.inf) - time.monotonic()
        return owed - (FREE_GUESSES - 1) * SECONDS_PER_GUESS
