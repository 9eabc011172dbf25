"""Plugins as the manager lists them, and what the user decides about each."""

import os

from fastapi import APIRouter, Request
from msgspec import Struct

from nekohost.host import Host, Plugin, Status
from nekohost.host.plugins.plugin_views import text_of
from nekohost.host.plugins.preferences import ApprovalSetting, Preference, PrivateStore
from nekohost.server.manager.journal import CurrentJournal, Journal
from nekohost.server.manager.previews import shortened
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object
from nekohost.wire.messages import Problem, Table, ToolInfo
from nekohost.wire.rights import ConfinementLevel

router = APIRouter()

MAX_SUMMARY_CHARACTERS = 500


class PluginOverview(Struct):
    """A plugin as the event stream keeps it current."""

    id: str
    name: str
    description: str
    version: str
    keywords: list[str]
    status: Status
    problem: Problem | None
    """Shortened, and without its traceback, as is `failed_upgrade`."""
    failed_upgrade: Problem | None
    node: str | None
    installed: bool
    always_starts: bool
    entry_count: int
    enabled: bool
    auto_start: bool
    denied_stores: tuple[PrivateStore, ...]
    memory_limit_mb: int | None
    stores_read: dict[str, float]
    approval: ApprovalSetting | None
    tool_approvals: dict[str, ApprovalSetting]
    confinement: ConfinementLevel
    rights: list[str]
    asks_for_rights: bool
    """It was refused a right that the user has neither allowed nor denied."""
    revision: float
    """Differs after every change, also of its entries, pages or config."""


class ListedEntry(Struct):
    plugin_id: str
    id: str
    name: str
    description: str
    tool: ToolInfo | None
    quick_action: Table | None
    needs_arguments: bool


class EntryList(Struct):
    entries: list[ListedEntry]


@router.patch("/api/plugins/{plugin_id}/preferences", openapi_extra=json_body(Preference))
@replies(PluginOverview)
async def change_preferences(
    plugin: NamedPlugin,
    host: CurrentHost,
    journal: CurrentJournal,
    request: Request,
    locale: str | None = None,
) -> Json:
    """Saves the preferences that the body names. Disabling a plugin stops it."""
    await host.lifecycle.set_preference(plugin.id, await read_object(request))
    return Json(overview(plugin, host, journal, locale))


@router.get("/api/entries")
@replies(EntryList)
async def list_entries(host: CurrentHost, locale: str | None = None) -> Json:
    """Every entry of every plugin, without its schemas."""
    entries = [
        ListedEntry(
            plugin_id=plugin.id,
            id=entry.id,
            name=plugin.i18n.resolve(entry.name, locale=locale),
            description=plugin.i18n.resolve(entry.description, locale=locale),
            tool=entry.tool,
            quick_action=entry.quick_action,
            needs_arguments=bool(entry.input_schema.get("required")),
        )
        for plugin in host.plugins
        for entry in plugin.entries()
    ]
    return Json(EntryList(entries))


def overview(plugin: Plugin, host: Host, journal: Journal, locale: str | None) -> PluginOverview:
    """What the list shows. Unlike `describe`, it stays small however many entries there are."""
    declared = plugin.manifest.plugin if plugin.manifest else None
    about = text_of(plugin, "description", locale) or text_of(plugin, "short_description", locale)
    return PluginOverview(
        id=plugin.id,
        name=text_of(plugin, "name", locale) or plugin.id,
        description=about,
        version=plugin.version,
        keywords=declared.keywords if declared else [],
        status=plugin.status,
        problem=_summary(plugin, plugin.problem),
        failed_upgrade=_summary(plugin, plugin.failed_upgrade),
        node=plugin.node,
        installed=plugin.folder.is_relative_to(host.layout.installed),
        always_starts=plugin.always_starts,
        entry_count=sum(1 for _ in plugin.entries()),
        enabled=plugin.enabled,
        auto_start=plugin.auto_start,
        denied_stores=plugin.preference.denied_stores,
        memory_limit_mb=plugin.preference.memory_limit_mb,
        stores_read=plugin.stores_read,
        approval=plugin.preference.approval,
        tool_approvals=plugin.preference.tool_approvals,
        confinement=plugin.confinement,
        rights=[str(right) for right in sorted(plugin.rights.granted)],
        asks_for_rights=not plugin.rights.denied.issuperset(plugin.refusals),
        revision=journal.revision_of(plugin),
    )


def _summary(plugin: Plugin, problem: Problem | None) -> Problem | None:
    if problem is None:
        return None
    message = problem.message.replace(f"{plugin.folder}{os.sep}", "")  # It would hide the cause.
    return Problem(shortened(message, MAX_SUMMARY_CHARACTERS), "", problem.code, problem.phrase)
