"""Pydantic's errors as faults at the fields of a form, and which of them a change has caused."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from nekohost.support.errors import Code, HostError

FieldPath: TypeAlias = tuple[str | int, ...]

_ABSENT = object()


class Fault(NamedTuple):
    path: FieldPath
    """Empty if it is about the whole value."""
    message: str


class _Error(NamedTuple):
    path: FieldPath
    rest: FieldPath
    """What is left of pydantic's location, which also names the branches of unions."""
    kind: str
    message: str


def faults_in(errors: Iterable[Mapping[str, Any]], value: Any, schema: Any) -> list[Fault]:
    """Of a union's branches, only the one that `value` comes closest to is blamed."""
    unplaced = [_Error((), tuple(each["loc"]), each["type"], each["msg"]) for each in errors]
    placed = _place(unplaced, value, dict(_models_in(schema)))
    return [Fault(each.path, each.message) for each in placed]


def by_dotted_path(faults: Iterable[Fault]) -> dict[str, str]:
    return {".".join(map(str, path)): message for path, message in faults}


def check_change(
    section: str, before: Any, after: Any, find_faults: Callable[[Any], list[Fault]]
) -> None:
    """Raise `HostError` if the change makes the settings worse. Old faults may stay."""
    if not (faults := find_faults(after)):
        return
    if caused := by_dotted_path(_caused(faults, after, find_faults(before), before)):
        listed = "; ".join(f"{section}.{at}".rstrip(".") + f": {why}" for at, why in caused.items())
        raise HostError(Code.VALIDATION_ERROR, f"Nothing was saved. {listed}", {"fields": caused})


def _caused(faults: list[Fault], after: Any, old: list[Fault], before: Any) -> Iterator[Fault]:
    # An item may have moved in its list, so a fault is known by its field and its value.
    known = [(_field(each.path), _at(before, each.path)) for each in old]
    faulty = {each.path for each in old}
    absent = {path for path in faulty if _at(before, path) is _ABSENT}
    # A validator runs only once the fields that it needs are valid, so a repair may reveal it.
    is_repair = all(path in faulty - absent for path in _differences(before, after))
    for fault in faults:
        path, value = fault.path, _at(after, fault.path)
        if (_field(path), value) in known:
            known.remove((_field(path), value))
        elif value is _ABSENT:
            if not any(path[: len(outer)] == outer for outer in absent):
                yield fault
        elif isinstance(value, dict):
            if not (is_repair or path in faulty - absent):
                yield fault
        elif not (is_repair and value == _at(before, path)):
            yield fault


def _differences(before: Any, after: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() | after.keys():
            yield from _differences(_at(before, (key,)), _at(after, (key,)), (*path, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, item in enumerate(before):
            yield from _differences(item, after[index], (*path, index))
    elif before != after:
        yield path


def _place(errors: list[_Error], value: Any, models: dict[str, set[str]]) -> list[_Error]:
    placed = [each for each in errors if not each.rest]
    inner, branches = defaultdict[Any, list[_Error]](list), defaultdict[Any, list[_Error]](list)
    for error in errors:
        if error.rest:
            step, rest = error.rest[0], error.rest[1:]
            if _at(value, (step,)) is not _ABSENT or (error.kind == "missing" and not rest):
                inner[step].append(error._replace(path=(*error.path, step), rest=rest))
            elif not rest and (step == "[key]" or _is_default_of(value, step, models)):
                placed.append(error._replace(path=(*error.path, step), rest=()))
            else:
                branches[step].append(error._replace(rest=rest))
    for step, found in inner.items():
        placed += _place(found, _at(value, (step,)), models)
    if branches:
        closest = min(branches, key=lambda it: _distance(it, branches[it], value, models))
        placed += _place(branches[closest], value, models)
    return placed


def _is_default_of(value: Any, step: str | int, models: dict[str, set[str]]) -> bool:
    """Whether `step` is a field that was not given, whose default a validator has refused."""
    return isinstance(value, dict) and any(step in fields for fields in models.values())


def _distance(
    label: object, errors: list[_Error], value: Any, models: dict[str, set[str]]
) -> tuple[int, ...]:
    is_wrong_type = any(not each.rest and each.kind.endswith("_type") for each in errors)
    has_wrong_tag = any(len(each.rest) == 1 and each.kind == "literal_error" for each in errors)
    fields = {name for word in re.findall(r"\w+", str(label)) for name in models.get(word, ())}
    unknown = len(value.keys() - fields) if isinstance(value, dict) and fields else 0
    return is_wrong_type, unknown, has_wrong_tag, len(errors)


def _models_in(schema: Any) -> Iterator[tuple[str, set[str]]]:
    """The title and the fields of each model in a JSON Schema."""
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict):
            yield str(schema.get("title")), set(schema["properties"])
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _models_in(part)


def _at(value: Any, path: FieldPath) -> Any:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step, _ABSENT)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return _ABSENT
    return value


def _field(path: FieldPath) -> FieldPath:
    return tuple(step for step in path if isinstance(step, str))
