"""The replies of the surfaces' routes."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from nekohost.host.calls.panels import PanelAction
from nekohost.host.plugins.plugin_views import EntryView, PluginFacts
from nekohost.wire.messages import Table


class HostedSurface(Struct, kw_only=True, omit_defaults=True):
    """A page that a plugin declares in its manifest."""

    id: str
    kind: Literal["panel", "guide", "docs"]
    mode: Literal["static", "hosted-tsx", "markdown", "auto"]
    title: str | None = None
    entry: str | None = None
    url: str | None = None
    open_in: Literal["iframe", "new_tab", "same_tab"]
    context: str | None = None
    permissions: list[str]
    available: bool
    legacy_static_compat: bool | None = None
    ui_path: str | None = None


class HostedWarning(Struct):
    path: str
    code: str
    message: str


class SurfaceList(Struct):
    plugin_id: str
    surfaces: list[HostedSurface]
    warnings: list[HostedWarning]


class SurfaceReply(Struct):
    plugin_id: str
    kind: str
    surface_id: str
    warnings: list[HostedWarning]


class Script(Struct):
    path: str
    source: str


class SurfaceSource(SurfaceReply):
    """A TSX or Markdown surface's files."""

    mode: str
    entry: str
    source: str
    source_locale: str | None
    translations: dict[str, str]
    dependencies: list[Script]
    network: bool
    """Whether the plugin may use the network."""


class HostedConfig(Struct, kw_only=True):
    schema: Table
    readonly: bool = True
    value: Table = {}
    last_modified: str | UnsetType | None = UNSET
    profiles_state: Table | UnsetType = UNSET


class HostedI18n(Struct):
    locale: str
    default_locale: str
    messages: dict[str, Mapping[str, Any]]


class SurfaceContext(SurfaceReply):
    """All that a panel shows."""

    plugin: PluginFacts
    surface: HostedSurface
    state: Any
    state_schema: Table | None
    actions: list[PanelAction]
    input_schemas: dict[str, str]
    """Each action's again, as JSON text, from which a browser can read its numbers exactly."""
    entries: list[EntryView]
    config: HostedConfig
    i18n: HostedI18n


class ActionResult(Struct):
    plugin_id: str
    action_id: str
    result: Any
