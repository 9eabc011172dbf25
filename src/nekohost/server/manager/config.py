"""Editing one layer of a plugin's config, the base or a profile, as a form or as TOML."""

from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Request
from msgspec import Struct, structs

from nekohost.host import Host, Plugin
from nekohost.host.config import Config
from nekohost.host.config.documents import save_text
from nekohost.host.config.toml_writing import document_text
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped
from nekohost.support.errors import Code, HostError
from nekohost.support.files import parse_toml, read_optional_text
from nekohost.wire.messages import Problem, Table, WriteConfig

router = APIRouter(prefix="/api/plugins/{plugin_id}/config")

# `timeout = 3` does not show that 2.5 would be wrong, so no value makes a field an integer.
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}
_HOSTS_TABLES = ("plugin", "plugin_runtime")


class ConfigForm(Struct):
    """`section` is the table that holds the values, unless they are the whole config."""

    section: str | None
    schema: Table
    values: Table


class ConfigLayer(Struct):
    profile: str
    path: str
    text: str
    profiles: list[str]
    active_profile: str
    warnings: list[str] = []
    form: ConfigForm | None = None
    merged: str = ""


class ConfigSaved(Struct):
    """`problem` is why the running plugin could not take a change, which is saved all the same."""

    problem: Problem | None


class ChangedValues(Struct):
    values: Table


class ChangedText(Struct):
    text: str
    previous: str


class NamedProfile(Struct):
    name: str


@router.get("")
@replies(ConfigLayer)
async def read_layer(
    plugin: NamedPlugin, profile: str | None = None, locale: str | None = None
) -> Json:
    """A layer's text, and a form for the values that result from it.

    An empty `profile` is the base, and none is the layer on top. The form follows the plugin's
    `Settings` class or, without one, the values themselves.
    """
    return Json(await plugin.with_config(lambda config: _describe(plugin, config, profile, locale)))


@router.patch("", openapi_extra=json_body(ChangedValues))
@replies(ConfigSaved)
async def change_values(
    plugin: NamedPlugin, host: CurrentHost, request: Request, profile: str = ""
) -> Json:
    """Merges `values` into the layer. `"__DELETE__"` takes a key out of it."""
    values = shaped(await read_object(request), ChangedValues).values
    change = WriteConfig("update_profile" if profile else "update", values, profile)
    return await _apply(host, plugin, lambda config: config.write(change))


@router.put("/toml", openapi_extra=json_body(ChangedText))
@replies(ConfigSaved)
async def replace_text(
    plugin: NamedPlugin, host: CurrentHost, request: Request, profile: str = ""
) -> Json:
    """Replaces the layer's file, unless it no longer holds `previous`."""
    text, previous = structs.astuple(shaped(await read_object(request), ChangedText))

    def write(config: Config) -> None:
        path = _file_of(config, profile)
        if read_optional_text(path) != previous:
            advice = "Copy your edits, revert, and make them again."
            raise HostError(Code.CONFLICT, f"{path} has changed since it was opened. {advice}")
        if profile:
            config.write(WriteConfig("put_profile", parse_toml(text, "The profile"), profile))
            save_text(_file_of(config, profile), text)  # As typed, with its comments.
        else:
            config.write_text(text)

    return await _apply(host, plugin, write)


@router.post("/profiles", openapi_extra=json_body(NamedProfile))
@replies(ConfigSaved)
async def create_profile(plugin: NamedPlugin, host: CurrentHost, request: Request) -> Json:
    """Adds an empty profile. The first one becomes the active one."""
    name = shaped(await read_object(request), NamedProfile).name

    def create(config: Config) -> None:
        if config.profiles().exists(name):
            raise HostError(Code.CONFLICT, f"The profile {name!r} exists. Choose another name.")
        config.profiles().write(name, {})

    return await _apply(host, plugin, create)


@router.delete("/profiles")
@replies(ConfigSaved)
async def delete_profile(plugin: NamedPlugin, host: CurrentHost, name: str) -> Json:
    return await _apply(host, plugin, lambda config: config.profiles().delete(name))


@router.put("/active-profile", openapi_extra=json_body(NamedProfile))
@replies(ConfigSaved)
async def activate_profile(plugin: NamedPlugin, host: CurrentHost, request: Request) -> Json:
    """An empty `name` leaves only the base in effect."""
    name = shaped(await read_object(request), NamedProfile).name
    return await _apply(host, plugin, lambda config: config.profiles().activate(name or None))


async def _apply(host: Host, plugin: Plugin, change: Callable[[Config], object]) -> Json:
    return Json(ConfigSaved(await host.configure(plugin.id, change)))


def _describe(
    plugin: Plugin, config: Config, profile: str | None, locale: str | None
) -> ConfigLayer:
    profiles = config.profiles()
    active = profiles.active if profiles.active and profiles.exists(profiles.active) else ""
    profile = active if profile is None else profile
    path = _file_of(config, profile)
    layer = ConfigLayer(
        profile, str(path), read_optional_text(path), sorted(profiles.files), active
    )
    try:
        values = config.effective(profile) if profile else config.base()
    except HostError as error:  # The text is still given, so that it can be repaired.
        return structs.replace(layer, warnings=[error.message])
    values = {key: value for key, value in values.items() if key not in _HOSTS_TABLES}
    form, merged = _form(plugin, values, locale), document_text(values)
    return structs.replace(layer, warnings=config.warnings, form=form, merged=merged)


def _form(plugin: Plugin, values: Table, locale: str | None) -> ConfigForm | None:
    if plugin.report.settings is None:
        return ConfigForm(None, _schema_of(values), values) if values else None
    section = plugin.report.settings["section"]
    return ConfigForm(
        section=section,
        schema=plugin.i18n.resolve(plugin.report.settings["schema"], locale=locale),
        values=values[section] if isinstance(values.get(section), dict) else {},
    )


def _schema_of(value: object) -> Table:
    if isinstance(value, dict):
        return {"type": "object", "properties": {k: _schema_of(v) for k, v in value.items()}}
    if isinstance(value, list):
        items = [_schema_of(item) for item in value]
        alike = items and all(item == items[0] for item in items)
        return {"type": "array", **({"items": items[0]} if alike else {})}
    if type(value) in _JSON_TYPES:
        return {"type": _JSON_TYPES[type(value)]}
    return {"type": "string", "readOnly": True}  # A date, which JSON would turn into text.


def _file_of(config: Config, profile: str) -> Path:
    if not profile:
        return config.path
    described = config.profiles().describe()["config_profiles"] or {"files": {}}
    if profile not in described["files"]:
        raise HostError(Code.NOT_FOUND, f"There is no profile {profile[:64]!r}. Create it first.")
    return Path(described["files"][profile]["resolved_path"])
