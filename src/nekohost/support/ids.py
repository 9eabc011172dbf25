"""Ids and times for runs and records."""

import itertools
import os
import time

_PREFIX = os.urandom(10).hex()
_counter = itertools.count()
_TICK = 1e-6
_last_time = 0.0


def new_id() -> str:
    """Unique across restarts, ordered within one, and far cheaper than a UUID."""
    return _PREFIX + next(_counter).to_bytes(6).hex()


def new_time() -> float:
    """The time, but never the same twice: Windows' clock ticks too slowly to sort records by."""
    global _last_time
    now = time.time()
    _last_time = _last_time + _TICK if 0 <= _last_time - now < 1 else now
    return _last_time
