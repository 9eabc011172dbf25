"""Reading arguments that arrive as text, from a command line or a model, by an entry's schema."""

import json
from typing import Any

from nekohost.support.errors import Code, HostError

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "object": (dict,),
    "array": (list,),
    "null": (type(None),),
}


def properties_of(schema: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A declared schema is never checked, so any part of it may have the wrong shape."""
    properties = schema.get("properties")
    declared = properties.items() if isinstance(properties, dict) else ()
    return {name: field if isinstance(field, dict) else {} for name, field in declared}


def allowed_types(schema: object) -> set[str]:
    """The JSON types that a schema allows. Empty if it does not say."""
    if not isinstance(schema, dict):
        return set()
    if declared := schema.get("type"):
        return set(map(str, declared if isinstance(declared, list) else [declared]))
    if isinstance(choices := schema.get("enum"), list):
        return {name for name, types in _PYTHON_TYPES.items() for c in choices if type(c) in types}
    options = [allowed_types(option) for option in schema.get("anyOf") or schema.get("oneOf") or ()]
    return set().union(*options) if all(options) else set()


def from_text(name: str, text: str, schema: object) -> Any:
    """Decode `text` only if the schema names types and string is not one, so "007" stays text."""
    allowed = allowed_types(schema) & _PYTHON_TYPES.keys()
    if not allowed or "string" in allowed:
        return text
    try:
        value = json.loads(text.lower() if text in ("True", "False") else text)
    except (ValueError, RecursionError):
        value = text
    if not any(type(value) in _PYTHON_TYPES[each] for each in allowed):
        wanted = " or ".join(sorted(allowed))
        message = f"The argument {name} must be a JSON {wanted}, not {text[:200]!r}."
        raise HostError(Code.VALIDATION_ERROR, message, {"fields": {name: f"Must be {wanted}"}})
    return value
