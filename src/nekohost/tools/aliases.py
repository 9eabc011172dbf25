"""Other names for parameters that a provider would refuse, as Claude does one named `城市`.

Both functions take a schema from `strict_schema`.
"""

import hashlib
import re
from typing import Any

from nekohost.wire.messages import Table

_VALID_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def with_aliases(schema: Table) -> Table:
    """The description of each renamed property begins with its real name."""
    renamed = dict(schema)
    if "properties" in schema:
        properties = schema["properties"].items()
        renamed["properties"] = {_alias(key): _property(key, node) for key, node in properties}
    if "required" in schema:
        renamed["required"] = list(map(_alias, schema["required"]))
    if "items" in schema:
        renamed["items"] = with_aliases(schema["items"])
    if "anyOf" in schema:
        renamed["anyOf"] = list(map(with_aliases, schema["anyOf"]))
    return renamed


def without_aliases(value: Any, schema: Table) -> Any:
    """Real names pass as they are."""
    for option in schema.get("anyOf", ()):
        value = without_aliases(value, option)
    if isinstance(value, list) and "items" in schema:
        return [without_aliases(item, schema["items"]) for item in value]
    if isinstance(value, dict) and (known := schema.get("properties")):
        real = {_alias(key): key for key in known}
        named = {real.get(key, key): item for key, item in value.items()}
        return {key: without_aliases(item, known.get(key, {})) for key, item in named.items()}
    return value


def _property(key: str, node: Table) -> Table:
    if _VALID_KEY.fullmatch(key):
        return with_aliases(node)
    description = f"{key}: {node.get('description', '')}".removesuffix(": ")
    return with_aliases(node) | {"description": description}


def _alias(key: str) -> str:
    if _VALID_KEY.fullmatch(key):
        return key
    readable = re.sub(r"[^A-Za-z0-9]+", "_", key).strip("_")[:40] or "arg"
    return f"{readable}_{hashlib.sha256(key.encode()).hexdigest()[:8]}"
