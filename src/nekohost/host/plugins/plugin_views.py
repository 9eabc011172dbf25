"""A plugin, described as JSON data for programs and for other plugins."""

from collections.abc import Iterator

from msgspec import structs

from nekohost.host.plugins.plugin import Plugin
from nekohost.host.surfaces.declarations import read_surfaces
from nekohost.host.surfaces.static import has_index, static_site, static_url
from nekohost.wire import SDK_VERSION
from nekohost.wire.messages import HandlerInfo, Table
from nekohost.wire.values import to_json

_BUILTIN_ACTIONS = (
    "open_detail", "open_config", "open_logs", "open_panel", "open_guide",
    "start", "stop", "reload", "pack", "delete",
)  # fmt: skip


def brief(plugin: Plugin, *, with_handlers: bool = False) -> Table:
    """As `plugins.list()` gives it."""
    events = ({"event_type": event_type, "id": id} for event_type, id in plugin.report.handlers)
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


def describe(plugin: Plugin, locale: str | None = None, *, summary: bool = False) -> Table:
    """As `GET /plugins` gives it, in the viewer's language. A summary has no schemas."""
    manifest = plugin.manifest
    view: Table = {
        "id": plugin.id,
        "name": text_of(plugin, "name", locale) or plugin.id,
        "description": text_of(plugin, "description", locale),
        "short_description": text_of(plugin, "short_description", locale),
        "status": plugin.status.value,
        "degraded": plugin.is_up and plugin.problem is not None,
        "problem": plugin.problem and structs.asdict(plugin.problem),
        "warnings": plugin.warnings,
        "path": str(plugin.folder),
        "node": plugin.node,
        "pid": plugin.link.pid,
        "sdk_version": SDK_VERSION,
        "runtime_enabled": plugin.enabled,
        "runtime_auto_start": plugin.auto_start,
        "denied_stores": list(plugin.preference.denied_stores),
        "memory_limit_mb": plugin.preference.memory_limit_mb,
        "stores_read": plugin.stores_read,
        "entries": [describe_entry(plugin, e, locale, summary=summary) for e in plugin.entries()],
        "list_actions": plugin.i18n.resolve(_list_actions(plugin), locale=locale),
        "install_source": None,
    }
    if manifest is None:
        return {**view, "type": "plugin", "version": "", "keywords": [], "passive": False}
    declared = {"type", "version", "keywords", "passive", "author", "dependencies", "i18n"}
    ranges = {f"sdk_{name}": value for name, value in manifest.sdk.model_dump().items()}
    return {**view, **manifest.plugin.model_dump(include=declared), **ranges}


def describe_entry(
    plugin: Plugin, entry: HandlerInfo, locale: str | None = None, *, summary: bool = False
) -> Table:
    schemas = {"input_schema": entry.input_schema, "llm_result_schema": entry.llm_result_schema}
    view = {
        "id": entry.id,
        "name": entry.name,
        "description": entry.description,
        "event_key": f"{plugin.id}.{entry.id}",
        "kind": entry.kind,
        "timeout": entry.timeout,
        "return_message": "",
        "llm_result_fields": entry.llm_result_fields or [],
        "metadata": entry.metadata,
        "dynamic": entry.dynamic,
        "tool": entry.tool and structs.asdict(entry.tool),
        "quick_action": entry.quick_action,
        **({} if summary else schemas),
    }
    # Encoding is far quicker than walking a schema, and most have nothing to translate.
    is_plain = b'"$i18n"' not in to_json(view)
    return view if is_plain else dict(plugin.i18n.resolve(view, locale=locale))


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
    actions: dict[object, Table] = {}
    for action in [*plugin.report.pages.list_actions, *_page_actions(plugin)]:
        kind = action.get("kind") or "builtin"
        if kind in ("ui", "route", "url") or (
            kind == "builtin" and action["id"] in _BUILTIN_ACTIONS
        ):
            target = str(action.get("target") or "").replace("{plugin_id}", plugin.id)
            filled = {"open_in": "new_tab", **action, "kind": kind, "target": target}
            actions.setdefault(action["id"], filled)
    return list(actions.values())
