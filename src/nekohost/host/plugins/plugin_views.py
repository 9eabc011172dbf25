"""A plugin, described as JSON data for programs and for other plugins."""

from collections.abc import Iterator
from typing import Any, Literal, NotRequired, TypedDict

from msgspec import UNSET, Struct, UnsetType, structs

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.preferences import PrivateStore
from nekohost.host.plugins.status import Status
from nekohost.host.surfaces.declarations import read_surfaces
from nekohost.host.surfaces.static import has_index, static_site, static_url
from nekohost.support.phrases import Phrase, phrases_of
from nekohost.wire import SDK_VERSION
from nekohost.wire.messages import HandlerInfo, Problem, Table, ToolInfo
from nekohost.wire.rights import ConfinementLevel
from nekohost.wire.values import to_json

_BUILTIN_ACTIONS = (
    "open_detail", "open_config", "open_logs", "open_panel", "open_guide",
    "start", "stop", "reload", "pack", "delete",
)  # fmt: skip


class EntryView(Struct):
    """An entry in the viewer's language. A summary has no schemas."""

    id: str
    name: str
    description: str
    event_key: str
    kind: str
    timeout: float | None
    return_message: str
    llm_result_fields: list[str]
    metadata: Table
    dynamic: bool
    tool: ToolInfo | None
    quick_action: Table | None
    input_schema: Table | UnsetType = UNSET
    llm_result_schema: Table | UnsetType | None = UNSET


class ListAction(TypedDict):
    """An item of a plugin's menu. It also has any other keys that the plugin gave it."""

    id: str
    kind: Literal["builtin", "ui", "url", "route"]
    target: str
    open_in: str
    label: NotRequired[Any]
    confirm_message: NotRequired[Any]
    confirm_mode: NotRequired[str]
    danger: NotRequired[bool]
    disabled: NotRequired[bool]
    requires_running: NotRequired[bool]


class PluginFacts(Struct, kw_only=True):
    """A plugin in the viewer's language. The optional fields need a readable manifest."""

    id: str
    name: str
    description: str
    short_description: str
    status: Status
    degraded: bool
    problem: Problem | None
    warnings: list[str]
    path: str
    node: str | None
    pid: int | None
    confinement: ConfinementLevel
    rights: list[str]
    sdk_version: str
    runtime_enabled: bool
    runtime_auto_start: bool
    denied_stores: list[PrivateStore]
    memory_limit_mb: int | None
    stores_read: dict[str, float]
    list_actions: list[ListAction]
    install_source: None = None
    type: str = "plugin"
    version: str = ""
    keywords: list[str] = []
    passive: bool = False
    author: Table | UnsetType = UNSET
    dependencies: list[str] | UnsetType = UNSET
    i18n: dict[str, str] | UnsetType = UNSET
    sdk_recommended: str | UnsetType | None = UNSET
    sdk_supported: str | UnsetType | None = UNSET
    sdk_untested: str | UnsetType | None = UNSET
    sdk_conflicts: list[str] | bool | UnsetType = UNSET


class PluginDetail(PluginFacts, kw_only=True):
    """An item of `GET /plugins`."""

    entries: list[EntryView]
    previous_version: str | None
    """The version that a rollback would return to."""
    failed_upgrade: Problem | None
    """Why its latest upgrade was rolled back, if it was."""
    phrases: dict[str, Phrase]
    """Of `warnings`."""


def brief(plugin: Plugin, *, with_handlers: bool = False) -> Table:
    """As `plugins.list()` gives it."""
    events = (
        {"event_type": event_type, "id": id}
        | ({"role": handler.tool.role} if handler.tool and handler.tool.role else {})
        for (event_type, id), handler in plugin.report.handlers.items()
    )
    return {
        "plugin_id": plugin.id,
        "name": text_of(plugin, "name") or plugin.id,
        "description": text_of(plugin, "description"),
        "version": plugin.version,
        "sdk_version": SDK_VERSION,
        "status": plugin.status.value,
        "enabled": plugin.enabled,
        **({"events": list(events)} if with_handlers else {}),
    }


def describe(
    plugin: Plugin,
    locale: str | None = None,
    *,
    summary: bool = False,
    previous_version: str | None = None,
) -> PluginDetail:
    """`previous_version` is the installer's to tell."""
    facts = facts_of(plugin, locale)
    return PluginDetail(
        **structs.asdict(facts),
        phrases=phrases_of(facts.warnings),
        entries=describe_entries(plugin, locale, summary=summary),
        previous_version=previous_version,
        failed_upgrade=plugin.failed_upgrade,
    )


def facts_of(plugin: Plugin, locale: str | None) -> PluginFacts:
    return PluginFacts(
        id=plugin.id,
        name=text_of(plugin, "name", locale) or plugin.id,
        description=text_of(plugin, "description", locale),
        short_description=text_of(plugin, "short_description", locale),
        status=plugin.status,
        degraded=plugin.is_up and plugin.problem is not None,
        problem=plugin.problem,
        warnings=plugin.warnings,
        path=str(plugin.folder),
        node=plugin.node,
        pid=plugin.link.pid,
        confinement=plugin.confinement,
        rights=sorted(map(str, plugin.rights.granted)),
        sdk_version=SDK_VERSION,
        runtime_enabled=plugin.enabled,
        runtime_auto_start=plugin.auto_start,
        denied_stores=list(plugin.preference.denied_stores),
        memory_limit_mb=plugin.preference.memory_limit_mb,
        stores_read=plugin.stores_read,
        list_actions=plugin.i18n.resolve(_list_actions(plugin), locale=locale),
        **_manifest_fields(plugin),
    )


def describe_entries(
    plugin: Plugin, locale: str | None, *, summary: bool = False
) -> list[EntryView]:
    return [_describe_entry(plugin, entry, locale, summary) for entry in plugin.entries()]


def _manifest_fields(plugin: Plugin) -> Table:
    if (manifest := plugin.manifest) is None:
        return {}
    declared = {"type", "version", "keywords", "passive", "author", "dependencies", "i18n"}
    ranges = {f"sdk_{name}": value for name, value in manifest.sdk.model_dump().items()}
    return manifest.plugin.model_dump(include=declared) | ranges


def _describe_entry(
    plugin: Plugin, entry: HandlerInfo, locale: str | None, summary: bool
) -> EntryView:
    resolve = plugin.i18n.resolve
    view = EntryView(
        id=entry.id,
        name=resolve(entry.name, locale=locale),
        description=resolve(entry.description, locale=locale),
        event_key=f"{plugin.id}.{entry.id}",
        kind=entry.kind,
        timeout=entry.timeout,
        return_message="",
        llm_result_fields=entry.llm_result_fields or [],
        metadata=entry.metadata,
        dynamic=entry.dynamic,
        tool=entry.tool,
        quick_action=entry.quick_action,
        input_schema=UNSET if summary else entry.input_schema,
        llm_result_schema=UNSET if summary else entry.llm_result_schema,
    )
    # Encoding is far quicker than walking a schema, and most have nothing to translate.
    is_plain = b'"$i18n"' not in to_json(view)
    return view if is_plain else EntryView(**resolve(structs.asdict(view), locale=locale))


def text_of(plugin: Plugin, key: str, locale: str | None = None) -> str:
    """The plugin's name or a description. Its catalog's `plugin.<key>` wins over the manifest."""
    declared = getattr(plugin.manifest.plugin, key) if plugin.manifest else ""
    catalog_key = f"plugin.{key}"
    translated = plugin.i18n.t(catalog_key, locale=locale)
    return str(
        plugin.i18n.resolve(declared, locale=locale) if translated == catalog_key else translated
    )


def _page_actions(plugin: Plugin) -> Iterator[Table]:
    """The menu items that the host adds for a plugin's own pages."""
    if plugin.manifest is None:
        return
    if has_index(static_site(plugin.manifest, plugin.report.pages.static_ui)):
        yield {"id": "open_ui", "kind": "ui", "target": static_url(plugin.id)}
    surfaces = read_surfaces(plugin.manifest, plugin.report.pages.static_ui).items
    for kind in ("panel", "guide"):
        if any(surface.kind == kind and surface.available for surface in surfaces):
            target = f"/plugins/{plugin.id}?tab={kind}"
            yield {"id": f"open_{kind}", "kind": "route", "target": target, "open_in": "same_tab"}


def _list_actions(plugin: Plugin) -> list[Table]:
    actions: dict[str, Table] = {}
    for action in [*plugin.report.pages.list_actions, *_page_actions(plugin)]:
        id, kind = action.get("id"), action.get("kind") or "builtin"
        is_known = kind in ("ui", "route", "url") or (kind == "builtin" and id in _BUILTIN_ACTIONS)
        if is_known and isinstance(id, str):  # A plugin can send anything, past its SDK.
            target = str(action.get("target") or "").replace("{plugin_id}", plugin.id)
            filled = {"open_in": "new_tab", **action, "kind": kind, "target": target}
            actions.setdefault(id, filled)
    return list(actions.values())
