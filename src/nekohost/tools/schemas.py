"""A tool's schema in the small dialect that every provider accepts, and arguments read by it.

Each node has one `type`, or is an `anyOf` of such nodes. There are no references, every array has
`items`, and only strings have an `enum`. Other constraints are put into the description.
"""

import json
from typing import Any

from nekohost.support.coercion import allowed_types, from_text
from nekohost.wire.messages import Table

MAX_DEPTH = 12
MAX_NODES = 2000

_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "boolean": (),
    "array": ("minItems", "maxItems"),
    "object": (),
}
_DESCRIBED = ("default", "enum", "examples", "format", "pattern", "multipleOf")
_DESCRIBED_BOUNDS = ("exclusiveMinimum", "exclusiveMaximum")
_ANY_VALUE = ("string", "number", "boolean", "object")


def strict_schema(schema: Table) -> Table:
    """The root is always an object with `properties`. `schema` is left as it is."""
    exported = _Exporter(schema).export(schema, ())
    root: Table = {"type": "object", "properties": {}}
    for option in exported.get("anyOf", ()):  # No provider takes a union at the root.
        root["properties"] |= option.get("properties", {})
    return root | {key: exported[key] for key in ("properties", "required") if key in exported}


def decode_arguments(value: Any, schema: Table, name: str = "") -> Any:
    """Models often write a list or a number as text. Decode it where text is not allowed."""
    if isinstance(value, str):
        value = from_text(name, value, schema)
    if isinstance(value, list) and "items" in schema:
        return [decode_arguments(item, schema["items"], name) for item in value]
    if isinstance(value, dict) and (known := schema.get("properties")):
        return {key: decode_arguments(item, known.get(key, {}), key) for key, item in value.items()}
    return value


class Flattener:
    """Resolves `$ref`, `allOf` and `const`, for a bounded number of one schema's nodes."""

    def __init__(self, root: Table) -> None:
        self._root = root
        self._nodes = 0

    def flatten(
        self, node: object, trail: tuple[object, ...], in_place_of_more: Table
    ) -> tuple[Table, tuple[object, ...]]:
        """`trail` has one item for each level above: its reference, if it had one.

        A schema that recurs, or is too large, ends with its own type or with `in_place_of_more`.
        """
        self._nodes += 1
        if not isinstance(node, dict):
            return {}, trail
        reference = node.get("$ref")
        recurs = reference is not None and reference in trail
        if recurs or len(trail) > MAX_DEPTH or self._nodes > MAX_NODES:
            return {"type": node["type"]} if "type" in node else in_place_of_more, trail
        trail = (*trail, reference)
        merged: Table = {}
        for part in [
            *([self._target(reference)] if reference else []),
            *_listed(node.get("allOf")),
        ]:
            merged = _merge(merged, self.flatten(part, trail, in_place_of_more)[0])
        own = {key: value for key, value in node.items() if key not in ("$ref", "allOf", "const")}
        return _merge(merged, own | ({"enum": [node["const"]]} if "const" in node else {})), trail

    def _target(self, reference: object) -> object:
        target: object = self._root
        for step in str(reference).split("/")[1:]:
            target = _table(target).get(step.replace("~1", "/").replace("~0", "~"))
        return target


class _Exporter:
    def __init__(self, root: Table) -> None:
        self._flattener = Flattener(root)

    def export(self, node: object, trail: tuple[object, ...]) -> Table:
        node, trail = self._flattener.flatten(node, trail, in_place_of_more={"type": "object"})
        options = [
            option
            for option in _listed(node.get("anyOf") or node.get("oneOf"))
            if _table(option).get("type") != "null"
        ]
        if len(options) == 1 and isinstance(options[0], dict):
            rest = {key: value for key, value in node.items() if key not in ("anyOf", "oneOf")}
            return self.export({**options[0], **rest}, trail)
        if options and "type" not in node:
            exported = [self.export(option, trail) for option in options]
            choices = [choice for each in exported for choice in each.get("anyOf", [each])]
        else:
            choices = [self._typed(name, node, trail) for name in _types_of(node)]
        result = choices[0] if len(choices) == 1 else {"anyOf": choices}
        description = _describe(node, omit=result)
        return {**result, "description": description} if description else result

    def _typed(self, name: str, node: Table, trail: tuple[object, ...]) -> Table:
        bounds = {key: node[key] for key in _BOUNDS[name] if type(node.get(key)) in (int, float)}
        typed: Table = {"type": name, **bounds}
        words = [each for each in _listed(node.get("enum")) if isinstance(each, str)]
        if name == "string" and words and all(words):
            typed["enum"] = words
        elif name == "array":
            by_position = _listed(node.get("prefixItems") or node.get("items"))
            items = {"anyOf": by_position} if by_position else node.get("items")
            typed["items"] = self.export(items, trail)
        elif name == "object" and (properties := _table(node.get("properties"))):
            typed["properties"] = {k: self.export(v, trail) for k, v in properties.items()}
            if required := [key for key in properties if key in _listed(node.get("required"))]:
                typed["required"] = required
        return typed


def _types_of(node: Table) -> list[str]:
    implied = [name for key, name in (("properties", "object"), ("items", "array")) if key in node]
    allowed = allowed_types({key: node.get(key) for key in ("type", "enum")}) or implied
    names = [name for name in _BOUNDS if name in allowed]
    if "number" in names and "integer" in names:
        names.remove("integer")
    return names or list(_ANY_VALUE)


def _describe(node: Table, omit: Table) -> str:
    facts = [
        f"{key}: {json.dumps(node[key], ensure_ascii=False)}"
        for key in (*_DESCRIBED, *_DESCRIBED_BOUNDS)
        if node.get(key) is not None and key not in omit
    ]
    text = str(node.get("description") or "")
    return f"{text} ({'; '.join(facts)})".lstrip() if facts else text


def _merge(base: Table, other: Table) -> Table:
    merged = base | other
    if properties := _table(base.get("properties")) | _table(other.get("properties")):
        merged["properties"] = properties
        merged["required"] = _listed(base.get("required")) + _listed(other.get("required"))
    return merged


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _table(value: object) -> Table:
    return value if isinstance(value, dict) else {}
