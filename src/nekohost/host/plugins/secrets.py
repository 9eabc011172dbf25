"""Keeping passwords and keys out of run history, the bus and logs.

Text is secret if the manager's form hides it: by its name, or by `format: "password"`.
"""

import re
from collections.abc import Callable
from enum import Enum
from functools import reduce
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from nekohost.support.phrases import phrase_of, with_phrase
from nekohost.wire.large_values import MSGPACK, read_in_parts
from nekohost.wire.messages import Table
from nekohost.wire.values import from_msgpack, to_json, to_msgpack

HIDDEN = "[hidden]"
SOUGHT_LENGTHS = range(6, 4097)
"""Any other is hidden as a value, but not looked for in text. A short one could be any word."""
MAX_SECRETS = 64
"""Of a plugin's arguments, and again of its settings."""

_NAME_ENDINGS = ("password", "secret", "token", "apikey", "api_key", "cookie")
_OWN_FIELDS = ("plugin_id", "entry_id", "caller", "status")
"""The host fills these in. They stay, even if a password is the plugin's name."""
_ENCODED_ENDINGS = tuple(each.encode() for each in _NAME_ENDINGS)
_ANY_ENDING = re.compile(b"|".join(_ENCODED_ENDINGS))
_SHORT_BYTES = 100


T = TypeVar("T")


class Scrubber(tuple[str, ...]):
    """The spellings of some secrets, longest first, as one may hold another."""

    __slots__ = ()

    def __call__(self, value: T) -> T:
        """A copy of text that a plugin wrote, or of a structure of it, without these secrets."""
        return cast(T, self._scrub(value)) if self else value

    def _scrub(self, value: object) -> object:
        match value:
            case str() if not isinstance(value, Enum):
                text = reduce(lambda text, secret: text.replace(secret, HIDDEN), self, value)
                return with_phrase(text, self(phrase_of(value)))
            case dict():
                return {key: self._scrub(item) for key, item in value.items()}
            case list():
                return list(map(self._scrub, value))
            case Struct():
                fields = {k: v for k, v in structs.asdict(value).items() if k not in _OWN_FIELDS}
                return structs.replace(value, **self(fields))
        return value


class Secrets:
    """The secret values that one plugin has lately been given. They are kept in memory only."""

    def __init__(self) -> None:
        self._in_args: list[str] = []
        self._in_settings: list[str] = []
        self.scrub = Scrubber()

    def hide_in_args(self, encoded: bytes, schema: Table | None) -> bytes:
        """Arguments with each secret replaced. `encoded` itself, if there is none."""
        if schema is None and not _may_name_a_secret(encoded.lower()):
            return encoded
        found: list[str] = []
        hidden = _replace(read_in_parts(encoded, MSGPACK), [schema], False, found.append)
        if not found:
            return encoded
        self._remember(self._in_args, found)
        return to_msgpack(hidden)

    def note_settings(self, config: Table, settings: Table | None) -> None:
        """`settings` has the `section` and `schema` of the plugin's Settings class."""
        found: list[str] = []
        schema = settings and {"properties": {settings["section"]: settings["schema"]}}
        _replace(config, [schema], False, found.append)
        self._remember(self._in_settings, found)

    def _remember(self, known: list[str], found: list[str]) -> None:
        if new := {it for it in found if len(it) in SOUGHT_LENGTHS}.difference(known):
            known[:] = [*known, *new][-MAX_SECRETS:]
            secrets = (*self._in_args, *self._in_settings)
            spellings = {*secrets, *(to_json(each).decode()[1:-1] for each in secrets)}
            self.scrub = Scrubber(sorted(spellings, key=len, reverse=True))


def hide_all_text(encoded: bytes) -> bytes:
    """For the arguments of an unknown handler, of which any may be secret."""
    arguments = from_msgpack(encoded)
    hidden = _replace(arguments, [], True, lambda _: None)
    return encoded if hidden == arguments else to_msgpack(hidden)


def without_hidden(value: Any) -> Any:
    """Arguments from the history, less the fields whose secrets were not kept."""
    if isinstance(value, dict):
        return {key: without_hidden(item) for key, item in value.items() if item != HIDDEN}
    if isinstance(value, list):
        return [without_hidden(item) for item in value if item != HIDDEN]
    return value


def marks_secrets(schema: Table) -> bool:
    """Whether a schema may say more about secrets than the names of its fields do."""
    return b'"format":"password"' in to_json(schema)


def _may_name_a_secret(lowered: bytes) -> bool:
    """Every call passes here. A pattern is the quickest way through few bytes, and `in` through many."""
    if len(lowered) < _SHORT_BYTES:
        return _ANY_ENDING.search(lowered) is not None
    return any(ending in lowered for ending in _ENCODED_ENDINGS)  # Threads switch between these.


def _replace(value: Any, schemas: list[Any], is_secret: bool, note: Callable[[str], None]) -> Any:
    """`schemas` are all that may describe `value`. Any of them may have the wrong shape."""
    schemas = _with_branches(schemas)
    is_secret = is_secret or any(schema.get("format") == "password" for schema in schemas)
    if isinstance(value, str) and value and is_secret:
        note(value)
        return HIDDEN
    if isinstance(value, list):
        inner = [schema.get("items") for schema in schemas]
        return [_replace(item, inner, is_secret, note) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _replace(
            item,
            [_schema_at(schema, key) for schema in schemas],
            is_secret or str(key).lower().endswith(_NAME_ENDINGS),
            note,
        )
        for key, item in value.items()
    }


def _with_branches(schemas: list[Any]) -> list[Table]:
    found = [schema for schema in schemas if isinstance(schema, dict)]
    for schema in found:  # It grows as it is read.
        for branches in map(schema.get, ("anyOf", "oneOf", "allOf")):
            if isinstance(branches, list):
                found += [each for each in branches if isinstance(each, dict)]
    return found


def _schema_at(schema: Table, key: object) -> object:
    properties = schema.get("properties")
    declared = properties.get(key) if isinstance(properties, dict) else None
    return declared or schema.get("additionalProperties")
