"""What a tool promises of its result, and whether a result keeps that promise.

The promise is only of a result's shape. A plugin's patterns and references are not run in the host.
"""

from typing import Any

from msgspec import Raw

from nekohost.support.coercion import allowed_types
from nekohost.tools.schemas import Flattener
from nekohost.wire.messages import Table

_NOTES = ("title", "description", "default")
_TYPES_OF: dict[type, set[str]] = {
    str: {"string"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    dict: {"object"},
    list: {"array"},
    type(None): {"null"},
}
_KNOWN_TYPES = set[str]().union(*_TYPES_OF.values())


def output_schema(declared: Table, fields: list[str] | None) -> Table | None:
    """For a result that is cut down to `fields`. None unless it is an object, as MCP requires."""
    schema = _shape(declared, Flattener(declared), ())
    if schema.get("type") != "object":
        return None
    if fields and "properties" in schema:
        schema["properties"] = {k: v for k, v in schema["properties"].items() if k in fields}
    if fields and "required" in schema:
        schema["required"] = [key for key in schema["required"] if key in fields]
    return schema


def mismatch(value: Any, schema: Table, path: str = "the result") -> str | None:
    """How `value` breaks a schema from `output_schema`. A part too large to read is trusted."""
    if isinstance(value, Raw):
        return None
    is_whole = type(value) is float and value.is_integer()
    if "type" in schema and not allowed_types(schema) & _TYPES_OF[int if is_whole else type(value)]:
        return f"{path} is not of the type {schema['type']}"
    if "enum" in schema and value not in schema["enum"]:
        return f"{path} is not one of its choices"
    if "anyOf" in schema and all(mismatch(value, option) for option in schema["anyOf"]):
        return f"{path} has none of its possible forms"
    parts: Any = ()
    if isinstance(value, list) and "items" in schema:
        parts = ((item, schema["items"], f"{path}[{at}]") for at, item in enumerate(value))
    elif isinstance(value, dict):
        if missing := [key for key in schema.get("required", ()) if key not in value]:
            return f"{path} lacks {missing[0]!r}"
        known = schema.get("properties", {})
        parts = ((value[key], known[key], f"{path}[{key!r}]") for key in known if key in value)
    return next(filter(None, (mismatch(*part) for part in parts)), None)


def _shape(node: object, flattener: Flattener, trail: tuple[object, ...]) -> Table:
    flat, trail = flattener.flatten(node, trail, in_place_of_more={})
    shape = {key: flat[key] for key in _NOTES if key in flat}
    if flat.get("type") and allowed_types(flat) <= _KNOWN_TYPES:
        shape["type"] = flat["type"]
    if isinstance(flat.get("enum"), list):
        shape["enum"] = flat["enum"]
    if isinstance(options := flat.get("anyOf") or flat.get("oneOf"), list):
        shape["anyOf"] = [_shape(option, flattener, trail) for option in options] or [{}]
    if isinstance(flat.get("items"), dict) and "prefixItems" not in flat:
        shape["items"] = _shape(flat["items"], flattener, trail)
    if isinstance(properties := flat.get("properties"), dict):
        shape["properties"] = {k: _shape(v, flattener, trail) for k, v in properties.items()}
    if isinstance(required := flat.get("required"), list) and required:
        shape["required"] = list(dict.fromkeys(map(str, required)))
    return shape
