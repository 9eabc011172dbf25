"""Ids for runs and records: unique across restarts, and far cheaper than a UUID."""

import itertools
import os

_PREFIX = os.urandom(10).hex()
_counter = itertools.count()


def new_id() -> str:
    return f"{_PREFIX}{next(_counter):012x}"
