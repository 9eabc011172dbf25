"""The steps that narrow and order a list of records. A watcher replays them."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nekohost.wire.records import Record

Predicate = Callable[[Any], object]

_CASTS: dict[str, Callable[[Any], Any]] = {"int": int, "float": float, "str": str}
_TIME_BOUNDS = {"since_ts": "timestamp_min", "until_ts": "timestamp_max"}


class Step(NamedTuple):
    description: str
    apply: Callable[[list[Any]], list[Any]]
    replayable: bool = True


def where_step(predicate: Predicate) -> Step:
    if not callable(predicate):
        raise TypeError(f"A predicate must be callable, not {predicate!r}.")
    return Step("where(<callable>)", lambda records: list(filter(predicate, records)), False)


def filter_step(conditions: dict[str, Any], strict: bool) -> Step:
    tests = []
    for name, wanted in conditions.items():
        try:
            if wanted is not None:
                tests.append(_test(_TIME_BOUNDS.get(name, name), wanted))
        except (TypeError, ValueError, re.error) as error:
            if strict:
                raise ValueError(f"{name}={wanted!r} is no valid condition: {error}") from None

    def apply(records: list[Record]) -> list[Record]:
        for test in tests:
            records = list(filter(test, records))
        return records

    return Step(f"filter({', '.join(f'{k}={v!r}' for k, v in conditions.items())})", apply)


def sort_step(by: str | Sequence[str] | None, key: Any, cast: str | None, reverse: bool) -> Step:
    if by is not None and key is not None:
        raise ValueError("Sort either by fields or with a key, not both.")
    if cast is not None and cast not in _CASTS:
        raise ValueError(f"cast must be one of {list(_CASTS)}, not {cast!r}.")
    fields = [by] if isinstance(by, str) else list(by or ["timestamp"])

    def by_fields(record: Record) -> list[tuple[int, Any]]:
        return [_rank(_cast(getattr(record, name, None), cast)) for name in fields]

    description = "sort(key=<callable>)" if key else f"sort(by={fields}, reverse={reverse})"
    return Step(
        description, lambda each: sorted(each, key=key or by_fields, reverse=reverse), not key
    )


def limit_step(count: int) -> Step:
    return Step(f"limit({count})", lambda records: records[: max(count, 0)])


def _test(name: str, wanted: Any) -> Predicate:
    field, _, suffix = name.rpartition("_")
    if suffix == "re":
        search = re.compile(wanted).search
        return lambda r: (value := getattr(r, field, None)) is not None and search(str(value))
    if suffix in ("min", "max"):
        bound, holds = float(wanted), operator.ge if suffix == "min" else operator.le
        return lambda r: isinstance(v := getattr(r, field, None), int | float) and holds(v, bound)
    return lambda record: getattr(record, name, None) == wanted


def _cast(value: Any, cast: str | None) -> Any:
    try:
        return value if cast is None or value is None else _CASTS[cast](value)
    except (TypeError, ValueError):
        return value


def _rank(value: Any) -> tuple[int, Any]:
    """Numbers, then text, then None."""
    if value is None:
        return 2, 0
    return (0, value) if isinstance(value, int | float) else (1, str(value))
