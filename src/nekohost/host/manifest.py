"""Reading plugin.toml. Only what makes a plugin unusable is an error; the rest is a warning."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_toml
from nekohost.support.phrases import phrased
from nekohost.support.translations import PluginI18n
from nekohost.wire import SDK_VERSION
from nekohost.wire.messages import Table, Text
from nekohost.wire.rights import PERMISSION_IDS

MANIFEST_NAME = "plugin.toml"
PLUGIN_ID = re.compile(r"[A-Za-z0-9_-]{1,128}")
_ENTRY = re.compile(r"[\w.-]+:\w+")

_OneOrMore = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class StoreSection(Section):
    enabled: bool = False


class DatabaseSection(Section):
    enabled: bool = False
    name: str = "plugin.db"


class I18nSection(Section):
    default_locale: str = "en"
    locales_dir: str = "i18n"


class VersionRanges(Section):
    recommended: str | None = None
    supported: str | None = None
    untested: str | None = None
    conflicts: _OneOrMore | bool = []

    def refusal(self, version: str) -> str | None:
        """Why `version` must not be used, if it must not. Raises `InvalidSpecifier`."""
        for conflict in self.conflicts if isinstance(self.conflicts, list) else []:
            if _within(version, conflict):
                return f"it conflicts with {conflict}"
        allowed = [ranges for ranges in (self.supported, self.untested) if ranges]
        if allowed and not any(_within(version, ranges) for ranges in allowed):
            return f"it needs {' or '.join(allowed)}"
        return None


class Dependency(VersionRanges):
    id: str | None = None
    providers: list[str] = []
    entry: str | None = None
    custom_event: str | None = None


class ModelUsage(Section):
    """One purpose for which the plugin asks a model."""

    label: Text = ""
    description: Text = ""
    required: bool = True
    capabilities: list[Literal["text", "image_input", "tool_calling", "streaming"]] = ["text"]


class PluginSection(Section):
    """The [plugin] table."""

    id: str
    entry: str
    name: Text = ""
    type: str = "plugin"
    version: str = "0.1.0"
    description: Text = ""
    short_description: Text = ""
    keywords: _OneOrMore = []
    passive: bool = False
    auto_start: bool | None = None
    author: Annotated[
        Table, BeforeValidator(lambda v: {"name": v} if isinstance(v, str) else v)
    ] = {}
    dependencies: list[str] = []
    dependency: list[Dependency] = []
    previous_ids: list[str] = []
    models: dict[Annotated[str, Field(pattern=r"^[a-z0-9_.-]{1,64}$")], ModelUsage] = {}
    store: StoreSection = Field(default_factory=StoreSection)
    database: DatabaseSection = Field(default_factory=DatabaseSection)
    i18n: I18nSection = Field(default_factory=I18nSection)


class RuntimeSection(Section):
    """The [plugin_runtime] table, which the user's config may override."""

    enabled: bool = True
    auto_start: bool | None = None
    timeout: float = Field(default=10, gt=0, le=300)
    startup_failure: Literal["warn", "fail", "ignore"] = "warn"
    timers: Literal["auto", "shared", "thread"] = "auto"


class Permission(Section):
    reason: str | dict[str, str] = ""
    """Text, or text by language."""
    hosts: _OneOrMore = []

    def reason_in(self, locale: str | None) -> str:
        if isinstance(self.reason, str):
            return self.reason
        by_language = {language: {"reason": text} for language, text in self.reason.items()}
        first = next(iter(self.reason.values()), "")
        return PluginI18n(by_language).t("reason", locale=locale, default=first) if first else ""


class PermissionsSection(Section):
    """The [permissions] table, by N.E.K.O's ids."""

    require: dict[str, Permission] = {}
    ask: dict[str, Permission] = {}


@dataclass(frozen=True)
class Manifest:
    folder: Path
    plugin: PluginSection
    sdk: VersionRanges
    permissions: PermissionsSection | None
    document: Table
    """The whole file, unknown keys included."""
    warnings: list[str]

    @property
    def id(self) -> str:
        return self.plugin.id

    @property
    def locales_dir(self) -> Path:
        return self.folder / self.plugin.i18n.locales_dir


def read_manifest(folder: Path) -> Manifest:
    """Raises `HostError` with the file, the key or line, and the remedy."""
    path = folder / MANIFEST_NAME
    return parse_manifest(read_toml(path, inside=folder), folder)


def parse_manifest(document: Table, folder: Path) -> Manifest:
    warnings: list[str] = []
    try:
        table = _check_identity(document)
        sdk = _check_sdk(table.get("sdk", {}), warnings)
        plugin = read_section(PluginSection, table, "plugin", warnings)
        if not re.fullmatch(r"[^/\\:.][^/\\:]*", plugin.database.name):
            raise ValueError("plugin.database.name must be a bare file name, such as 'plugin.db'")
        if not (folder / plugin.i18n.locales_dir).resolve().is_relative_to(folder.resolve()):
            raise ValueError("plugin.i18n.locales_dir must stay inside the plugin's folder")
    except ValueError as error:
        message = phrased(f"{folder / MANIFEST_NAME}: {error}.", "bad_manifest", cause=error)
        raise HostError(Code.INVALID_FILE, message) from error
    return Manifest(folder, plugin, sdk, _read_permissions(document, warnings), document, warnings)


def _read_permissions(document: Table, warnings: list[str]) -> PermissionsSection | None:
    """Some plugins have long kept settings of their own in a table of this name."""
    table = document.get("permissions")
    if not isinstance(table, dict) or (table and table.keys().isdisjoint({"require", "ask"})):
        return None
    permissions = read_section(PermissionsSection, table, "permissions", warnings)
    for id in sorted({*permissions.require, *permissions.ask} - PERMISSION_IDS.keys()):
        warnings.append(
            f"The permission {id!r} is ignored. Use one of {', '.join(PERMISSION_IDS)}."
        )
    return permissions


S = TypeVar("S", bound=Section)


def read_section(model: type[S], table: Any, name: str, warnings: list[str]) -> S:
    """Validate a table. A key with a bad value is warned of and takes its default."""
    if not isinstance(table, dict):
        warnings.append(_ignored(name, "it must be a table"))
        table = {}
    try:
        return model.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
    warnings.append(_ignored(".".join(map(str, (name, *fault["loc"]))), fault["msg"]))
    return read_section(model, _without(table, fault["loc"]), name, warnings)


def _ignored(key: str, reason: object) -> str:
    return phrased(f"{key} is ignored: {reason}.", "key_ignored", name=key)


def _without(table: Table, path: tuple[int | str, ...]) -> Table:
    """Drop the innermost key on `path`, so that a bad value does not take its neighbours along."""
    key, rest = str(path[0]), path[1:]
    if rest and isinstance(table[key], dict) and rest[0] in table[key]:
        return {**table, key: _without(table[key], rest)}
    return {name: value for name, value in table.items() if name != key}


def _check_identity(document: Table) -> Table:
    table = document.get("plugin")
    if not isinstance(table, dict):
        raise ValueError("there is no [plugin] table. Add one with an id and an entry")
    for key, pattern, form in (
        ("id", PLUGIN_ID, "up to 128 letters, digits, '_' and '-'"),
        ("entry", _ENTRY, "of the form 'plugin.plugins.<id>:ClassName'"),
    ):
        value = table.get(key)
        if not isinstance(value, str) or not pattern.fullmatch(value):
            found = "is missing" if value is None else f"is {value!r}"
            raise ValueError(f"plugin.{key} {found}. It must be {form}")
    if table.get("type", "plugin") not in ("plugin", "adapter"):
        raise ValueError(f"plugin.type is {table['type']!r}. It must be 'plugin' or 'adapter'")
    if "host" in table:
        raise ValueError("[plugin.host] marks an extension. Make it a PluginRouter of its plugin")
    return table


def _check_sdk(table: Any, warnings: list[str]) -> VersionRanges:
    if not isinstance(table, dict):
        raise ValueError("plugin.sdk must be a table")
    try:
        sdk = VersionRanges.model_validate({"supported": table.get("compatible"), **table})
        # Here, unlike between plugins, `untested` alone restricts nothing.
        binding = sdk if sdk.supported else sdk.model_copy(update={"untested": None})
        SpecifierSet(sdk.untested or "")
        refusal = binding.refusal(SDK_VERSION)
    except (ValidationError, InvalidSpecifier) as error:
        raise ValueError(f"plugin.sdk must hold ranges like '>=0.1,<0.3' ({error})") from error
    if refusal:
        raise ValueError(f"plugin.sdk refuses this host's SDK {SDK_VERSION}: {refusal}")
    try:
        if not all(_within(SDK_VERSION, r) for r in (sdk.supported, sdk.recommended) if r):
            warning = f"plugin.sdk allows SDK {SDK_VERSION} but does not recommend it."
            warnings.append(phrased(warning, "sdk_not_recommended", version=SDK_VERSION))
    except InvalidSpecifier as error:
        warnings.append(_ignored("plugin.sdk.recommended", error))
    return sdk


def _within(version: str, ranges: str) -> bool:
    return SpecifierSet(ranges).contains(version, prereleases=True)
