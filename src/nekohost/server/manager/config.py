"""Editing one layer of a plugin's config, the base or a profile, as a form or as TOML."""

from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Request
from msgspec import Struct, structs

from nekohost.host import Host, Plugin
from nekohost.host.config import Config
from nekohost.host.config.keys import ConfigKey
from nekohost.host.config.merging import check_storable
from nekohost.host.config.toml_writing import document_text
from nekohost.host.services.config_keys import KeyChanged, change_key, show_key
from nekohost.server.manager.config_values import from_form, schema_of, to_form
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped
from nekohost.support.errors import Code, HostError
from nekohost.support.files import parse_toml, read_optional_text
from nekohost.support.phrases import Phrase, phrased, phrases_of
from nekohost.wire.messages import Problem, Table, WriteConfig
from nekohost.wire.values import to_json

router = APIRouter(prefix="/api/plugins/{plugin_id}/config")

_HOSTS_TABLES = ("plugin", "plugin_runtime")


class ConfigForm(Struct):
    """`section` is the table that holds the values, unless they are the whole config."""

    section: str | None
    schema: Table
    values: str
    """As JSON text, in which a browser can still tell 1.0 from 1."""
    inherited: str
    """The same for the layers below this one."""


class ConfigLayer(Struct):
    profile: str
    path: str
    text: str
    profiles: list[str]
    active_profile: str
    warnings: list[str] = []
    phrases: dict[str, Phrase] = {}
    """Of `warnings`."""
    form: ConfigForm | None = None
    merged: str = ""


class ConfigSaved(Struct):
    """`problem` is why the running plugin could not take a change, which is saved all the same."""

    problem: Problem | None


class FormOutcome(ConfigSaved):
    refused: dict[str, str] | None = None
    """If nothing was saved: why, by the dotted path of each field. `""` is the whole form."""


class ChangedValues(Struct):
    values: Table


class ChangedText(Struct):
    text: str
    previous: str


class ChangedKey(Struct):
    text: str | None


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
    return await _apply(host, plugin, _merging(values, profile))


@router.post("/form", openapi_extra=json_body(ChangedValues))
@replies(FormOutcome)
async def submit_form(
    plugin: NamedPlugin, host: CurrentHost, request: Request, profile: str = "", section: str = ""
) -> Json:
    """Merges a form's `values` into the layer's table `section`. Null unsets a key."""
    given = shaped(await read_object(request), ChangedValues).values
    check_storable(given, none_allowed=True)

    def save(config: Config) -> None:
        _file_of(config, profile)  # A form that was left open must not bring back a deleted one.
        _merging(values, profile)(config)

    try:
        values = {section: from_form(given)} if section else from_form(given)
        return Json(FormOutcome(await host.configure(plugin.id, save)))
    except HostError as error:
        if error.code != Code.VALIDATION_ERROR or not error.details:
            raise
        return Json(FormOutcome(None, error.details["fields"]))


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
            message = f"{path} has changed since it was opened. {advice}"
            raise HostError(Code.CONFLICT, phrased(message, "changed_meanwhile"))
        if profile:
            overlay = parse_toml(text, "The profile")
            if path.is_relative_to(config.path.parent.resolve()):
                config.documents.save_text(path, "")  # What it holds now may not even be TOML.
            config.write(WriteConfig("put_profile", overlay, profile))
            config.documents.save_text(_file_of(config, profile), text)  # With its comments.
        else:
            config.write_text(text)

    return await _apply(host, plugin, write)


@router.get("/key")
@replies(ConfigKey)
async def read_one_key(plugin: NamedPlugin, key: str = "") -> Json:
    """The value of a dotted key, or the whole config, as `nekohost config` prints it."""
    return Json(await show_key(plugin, key))


@router.put("/key", openapi_extra=json_body(ChangedKey))
@replies(KeyChanged)
async def set_one_key(plugin: NamedPlugin, host: CurrentHost, request: Request, key: str) -> Json:
    """`text` is read as the type that the key has. Null returns the key to its default."""
    text = shaped(await read_object(request), ChangedKey).text
    return Json(await change_key(host.configure, plugin, key, text))


@router.post("/profiles", openapi_extra=json_body(NamedProfile))
@replies(ConfigSaved)
async def create_profile(plugin: NamedPlugin, host: CurrentHost, request: Request) -> Json:
    """Adds an empty profile. The first one becomes the active one."""
    name = shaped(await read_object(request), NamedProfile).name

    def create(config: Config) -> None:
        if config.profiles().exists(name):
            message = f"The profile {name!r} exists. Choose another name."
            raise HostError(Code.CONFLICT, phrased(message, "profile_exists", name=name))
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

    def activate(config: Config) -> None:
        profiles = config.profiles()
        if name in profiles.files and not profiles.exists(name):
            profiles.write(name, {})  # It is shown as empty, and would otherwise be ignored.
        profiles.activate(name or None)

    return await _apply(host, plugin, activate)


def _merging(values: Table, profile: str) -> Callable[[Config], None]:
    change = WriteConfig("update_profile" if profile else "update", values, profile)
    return lambda config: config.write(change)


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
        return structs.replace(layer, warnings=[error.message], phrases=phrases_of([error.phrased]))
    values = {key: value for key, value in values.items() if key not in _HOSTS_TABLES}
    below = config.base() if profile else config.defaults()
    form, merged = _form(plugin, values, below, locale), document_text(values)
    warnings, phrases = config.warnings, phrases_of(config.warnings)
    return structs.replace(layer, warnings=warnings, phrases=phrases, form=form, merged=merged)


def _form(plugin: Plugin, values: Table, below: Table, locale: str | None) -> ConfigForm | None:
    settings = plugin.report.settings
    if not (settings or values):
        return None
    section = settings["section"] if settings else None

    def as_json(config: Table) -> str:
        table = config.get(section) if section else config
        return to_json(to_form(table) if isinstance(table, dict) else {}).decode()

    schema = plugin.i18n.resolve(settings["schema"], locale=locale) if settings else None
    return ConfigForm(section, schema or schema_of(values), as_json(values), as_json(below))


def _file_of(config: Config, profile: str) -> Path:
    if not profile:
        return config.path
    described = config.profiles().describe()["config_profiles"] or {"files": {}}
    if profile not in described["files"]:
        raise HostError(Code.NOT_FOUND, f"There is no profile {profile[:64]!r}. Create it first.")
    return Path(described["files"][profile]["resolved_path"])
