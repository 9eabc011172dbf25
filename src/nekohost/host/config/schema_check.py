"""Checking settings against the JSON Schema of a plugin that is not there to ask.

The schema becomes a pydantic validator, so that it is as lenient as the plugin's class is, words
its errors alike, and matches patterns in linear time.
"""

from collections.abc import Callable
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, ValidationError

from nekohost.support.validation import Fault, faults_in
from nekohost.wire.messages import Table

_ANYTHING = {"type": "any"}
_TYPES = {"integer": "int", "number": "float", "boolean": "bool", "null": "none"}
_FORMATS = {"date": "date", "date-time": "datetime", "time": "time", "uri": "url", "uuid": "uuid"}
_BOUNDS = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "multipleOf": "multiple_of",
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
    "pattern": "pattern",
}


def fault_finder(schema: Table) -> Callable[[Any], list[Fault]]:
    validator = SchemaValidator(_usable(schema))

    def find_faults(value: Any) -> list[Fault]:
        try:
            validator.validate_python(value)
        except ValidationError as error:
            return faults_in(error.errors(), value, schema)
        return []

    return find_faults


def _usable(schema: Any) -> Any:
    """A plugin can put anything in its schema. A part that makes no sense allows any value."""
    try:
        converted: Any = _convert(schema)
        SchemaValidator(converted)
    except (SchemaError, TypeError, AttributeError):
        return _ANYTHING
    return converted


def _convert(schema: Table) -> Table:
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        real = [each for each in branches if each.get("type") != "null"]  # TOML has no null.
        choices = [(_usable(each), str(each.get("title", at))) for at, each in enumerate(real)]
        return {"type": "union", "choices": choices}
    if "enum" in schema or "const" in schema:
        return {"type": "literal", "expected": schema.get("enum") or [schema["const"]]}
    bounds = {name: schema[keyword] for keyword, name in _BOUNDS.items() if keyword in schema}
    match kind := schema.get("type", ""):
        case "string":
            return {"type": _FORMATS.get(schema.get("format", ""), "str"), **bounds}
        case "array":
            return {"type": "list", "items_schema": _usable(schema.get("items")), **bounds}
        case "object" if "properties" in schema:
            return _model(schema)
        case "object":
            return {"type": "dict", "values_schema": _usable(schema.get("additionalProperties"))}
    return {"type": _TYPES[kind], **bounds} if kind in _TYPES else _ANYTHING


def _model(schema: Table) -> Table:
    required = schema.get("required", ())
    fields = {
        name: {"type": "typed-dict-field", "schema": _usable(each), "required": name in required}
        for name, each in schema["properties"].items()
    }
    extra = "forbid" if schema.get("additionalProperties") is False else "ignore"
    return {"type": "typed-dict", "fields": fields, "extra_behavior": extra}
