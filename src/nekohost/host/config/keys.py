"""One key of a config, named and given its value in text, as on a command line."""

import json
import tomllib
from contextlib import suppress
from datetime import date, time
from functools import reduce
from typing import Any

from msgspec import Struct

from nekohost.host.config.layers import Config
from nekohost.host.config.merging import DELETE, REPLACE
from nekohost.host.config.toml_editing import split_key
from nekohost.host.config.toml_writing import document_text, inline
from nekohost.support.coercion import allowed_types, properties_of
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table, WriteConfig

_KINDS: dict[str, type | tuple[type, ...]] = {
    "true or false": bool,
    "a number": (int, float),
    "a date or time": (date, time),
    "an array": list,
    "a table": dict,
    "text": str,
}


class ConfigKey(Struct):
    text: str | None
    """A string as it is, and any other value as TOML. None if the key has no value."""
    profile: str
    """The active profile, which changes go to. Empty if they go to the base."""


def read_key(config: Config, settings: Table | None, key: str) -> ConfigKey:
    """An empty `key` is the whole config. `settings` describes the plugin's Settings class."""
    values = _values(config, settings)
    whole = {name: table for name, table in values.items() if name != "plugin"}
    value = _value_at(values, _path_of(key)) if key else whole
    if isinstance(value, dict):
        return ConfigKey(document_text(value).rstrip("\n"), _profile(config))
    text = value if value is None or isinstance(value, str) else inline(value)
    return ConfigKey(text, _profile(config))


def set_key(config: Config, settings: Table | None, key: str, text: str | None) -> None:
    """With None, the key returns to its default."""
    path, values = _path_of(key), _values(config, settings)
    if path[0] == "plugin":
        raise _refusal(f"{key} cannot be changed here. It comes from plugin.toml.")
    for length in range(1, len(path)):
        if not isinstance(_value_at(values, path[:length]), dict | None):
            raise _refusal(f"{'.'.join(path[:length])} is not a table. Set it as a whole.")
    value: Any = DELETE
    if text is not None:
        value = _typed(key, text, _value_at(values, path), _schema_at(settings, path))
    if isinstance(value, dict) and value:
        value = {REPLACE: True, **value}
    patch = reduce(lambda inner, name: {name: inner}, reversed(path), value)
    profile = _profile(config)
    config.write(WriteConfig("update_profile" if profile else "update", patch, profile))


def is_declared(settings: Table | None, key: str) -> bool:
    path = _path_of(key)
    return path[0] == "plugin_runtime" or bool(_schema_at(settings, path))


def _values(config: Config, settings: Table | None) -> Table:
    """What the plugin sees, with the defaults of its Settings class."""
    values = config.effective()
    if settings and isinstance(saved := values.get(settings["section"], {}), dict):
        fields = properties_of(settings["schema"]).items()
        defaults = {name: it["default"] for name, it in fields if _fits_toml(it.get("default"))}
        return {**values, settings["section"]: defaults | saved}
    return values


def _fits_toml(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(_fits_toml, value.values() if isinstance(value, dict) else value))
    return value is not None


def _profile(config: Config) -> str:
    profiles = config.profiles()
    return profiles.active if profiles.active and profiles.exists(profiles.active) else ""


def _path_of(key: str) -> list[str]:
    """As in TOML, a name that holds a dot is quoted. Here no other needs to be."""
    try:
        path = split_key(key)
    except (ValueError, RecursionError):
        path = []
    if not (path and all(path)):
        raise _refusal(f"{key[:200]!r} is not a key. Write it like search.timeout.")
    return path


def _value_at(values: Table, path: list[str]) -> Any:
    value: Any = values
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _schema_at(settings: Table | None, path: list[str]) -> Table:
    if not settings or path[0] != settings["section"]:
        return {}
    return reduce(
        lambda schema, name: properties_of(schema).get(name, {}), path[1:], settings["schema"]
    )


def _typed(key: str, text: str, current: object, schema: Table) -> Any:
    """Text stays text where text belongs, so that "007" is not 7."""
    declared = allowed_types(schema)
    if "string" in declared or (not declared and isinstance(current, str)):
        return text
    value = _parsed(text)
    if not declared and current is not None and _kind_of(value) != _kind_of(current):
        raise _refusal(f"{key} must be {_kind_of(current)}, not {text[:200]!r}.")
    return float(value) if type(value) is int and isinstance(current, float) else value


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        [value] = tomllib.loads(f"value = {text}").values()
        return text if "#" in text and not text.endswith(("]", "}", '"', "'")) else value
    with suppress(ValueError, RecursionError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text


def _kind_of(value: object) -> str | None:
    return next((kind for kind, types in _KINDS.items() if isinstance(value, types)), None)


def _refusal(message: str) -> HostError:
    return HostError(Code.VALIDATION_ERROR, message)
