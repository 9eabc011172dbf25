"""The rule by which one table of config is laid over another. Nothing here touches a file."""

from datetime import date, time
from typing import Any

from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table
from nekohost.wire.values import plain

DELETE = "__DELETE__"
REPLACE = "__replace__"
MAX_DEPTH = 32


class _Unset(str):
    pass


UNSET = _Unset(DELETE)
"""Like `DELETE`, but the default does not come back: the mark itself is saved, and hides it."""


def merge(base: Table, patch: Table) -> Table:
    """Tables merge, unless the patch's is empty or marked; all else replaces. Changes neither."""
    merged = dict(base)
    for key, value in patch.items():
        if value == DELETE:
            merged.pop(key, None)
        elif isinstance(value, dict):
            below = {} if _replaces(value) else _table_at(base, key)
            merged[key] = merge(below, _unmarked(value))
        else:
            merged[key] = value
    return merged


def record(saved: Table, patch: Table, defaults: Table) -> Table:
    """What to save so that, laid over `defaults`, it has the effect of `saved` and then `patch`.

    Deleting a key brings its default back, while a replaced table goes on hiding its defaults.
    """
    result = dict(saved)
    for key, value in patch.items():
        if value is UNSET and key in defaults:
            result[key] = DELETE
        elif value == DELETE:
            result.pop(key, None)
        elif not isinstance(value, dict):
            result[key] = value
        else:
            below = _table_at(defaults, key)
            hides = _replaces(value) or (key in saved and _replaces(saved[key]))
            kept = {} if _replaces(value) else _unmarked(_table_at(saved, key))
            table = record(kept, _unmarked(value), {} if hides else below)
            if not table and below and not hides:
                result.pop(key, None)  # An empty table would hide the defaults.
            else:
                result[key] = _hiding(table, below) if hides else table
    return result


def changes(config: Table, saved: Table, defaults: Table) -> Table:
    """What to save for a whole `config`: a value that only repeats its default is left out."""
    result = {}
    for key, value in config.items():
        below = _table_at(defaults, key)
        if isinstance(value, dict) and value:
            hides = _replaces(value) or (key in saved and _replaces(saved[key]))
            table = changes(_unmarked(value), _table_at(saved, key), {} if hides else below)
            if table or hides:
                result[key] = _hiding(table, below) if hides else table
        elif key in saved:
            result[key] = saved[key] if _same(saved[key], value) else value
        elif key not in defaults or not _same(defaults[key], value):
            result[key] = value
    return result


def check_storable(value: Any, path: tuple[str, ...] = (), *, none_allowed: bool = False) -> None:
    """Raise `HostError`, naming the key, if TOML cannot hold `value`."""
    problem = None
    if len(path) > MAX_DEPTH:
        problem = f"it is nested more than {MAX_DEPTH} levels deep"
    elif isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        problem = "its keys must be strings"
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_storable(item, (*path, str(key)), none_allowed=none_allowed)
    elif value is None:
        problem = None if none_allowed else f'TOML has no null. Use "{DELETE}" to remove a key'
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        problem = "TOML integers have 64 bits"
    elif not isinstance(value, str | int | float | date | time):
        problem = f"TOML cannot hold {type(value).__name__}"
    if problem:
        raise HostError(Code.VALIDATION_ERROR, f"{'.'.join(path)} cannot be saved: {problem}.")


def _replaces(value: object) -> bool:
    return not isinstance(value, dict) or not value or value.get(REPLACE) is True


def _hiding(table: Table, below: Table) -> Table:
    shows_through = table and merge(below, table) != merge({}, table)
    return {REPLACE: True, **table} if shows_through else table


def _unmarked(table: Table) -> Table:
    return {key: value for key, value in table.items() if key != REPLACE}


def _table_at(table: Table, key: str) -> Table:
    value = table.get(key)
    return value if isinstance(value, dict) else {}


def _same(stored: object, given: object) -> bool:
    """Equal as a page sees them: through JSON a date comes back as text, and 1.0 as 1."""
    return plain(stored) == plain(given) and isinstance(stored, bool) == isinstance(given, bool)
