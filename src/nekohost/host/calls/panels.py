"""What a surface may see of its plugin, and the actions that it may call."""

from typing import TypedDict

from nekohost.host.calls.access import AccessPolicy
from nekohost.host.calls.callers import Caller, CallerKind
from nekohost.host.calls.calls import Calls
from nekohost.host.calls.runs import Run
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.surfaces.declarations import Surface, Surfaces, read_surfaces
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import UI_CONTEXT, Table

CONTEXT_SECONDS = 5
NO_STATE: Table = {"state": {}, "state_schema": None}


class PanelAction(TypedDict):
    """An entry that the plugin exposes with `@ui.action`."""

    id: str
    entry_id: str
    label: str
    description: str
    input_schema: Table
    icon: str | None
    tone: str
    group: str | None
    order: float
    confirm: bool | str
    refresh_context: bool


def surfaces_of(plugin: Plugin) -> Surfaces:
    return (
        read_surfaces(plugin.manifest, plugin.report.pages.static_ui)
        if plugin.manifest
        else Surfaces()
    )


def list_actions(plugin: Plugin, locale: str) -> list[PanelAction]:
    """The entries marked with `@ui.action`, in the viewer's language. None while it is stopped."""
    declared = [
        {
            **entry.ui_action,
            "id": entry.ui_action.get("id") or entry.id,
            "entry_id": entry.id,
            "label": entry.ui_action.get("label") or entry.name or entry.id,
            "description": entry.description,
            "input_schema": entry.input_schema,
        }
        for entry in plugin.entries()
        if entry.ui_action is not None and plugin.is_up
    ]
    return sorted(plugin.i18n.resolve(declared, locale=locale), key=_place)


def _place(action: PanelAction) -> tuple[str, float, str]:
    order = action.get("order")
    rank = order if isinstance(order, int | float) else 0
    return str(action.get("group") or ""), rank, str(action["label"])


async def read_state(calls: Calls, access: AccessPolicy, plugin: Plugin, surface: Surface) -> Table:
    """The `state` and `state_schema` from the surface's provider. Raises `HostError`."""
    caller = _caller(plugin, surface)
    if not (plugin.is_up and access.may_read_state(caller, plugin)):
        return NO_STATE
    provider = surface.context or surface.id
    if (UI_CONTEXT, provider) not in plugin.report.handlers:
        raise HostError(Code.NOT_FOUND, f"no method is marked @ui.context(id={provider!r})")
    run = Run(plugin.id, provider, {}, caller, UI_CONTEXT, timeout=CONTEXT_SECONDS, recorded=False)
    state: Table = await (await calls.perform(run)).read_data()
    return state


async def call_action(
    calls: Calls, plugin: Plugin, surface: Surface, action_id: str, args: Table
) -> Run:
    return await perform_action(calls, plugin, _caller(plugin, surface), action_id, args, {})


async def perform_action(
    calls: Calls, plugin: Plugin, caller: Caller, action_id: str, args: Table, context: Table
) -> Run:
    """Run the action with this id, or this entry id. Raises `HostError` unless it returns."""
    await plugin.settled()
    if not plugin.is_up:
        raise HostError(Code.PLUGIN_NOT_RUNNING, f"Plugin '{plugin.id}' is not running.")
    if not any(plugin.entries()):
        raise HostError(Code.PLUGIN_UI_ACTION_NOT_FOUND, f"Plugin '{plugin.id}' has no entries.")
    entry_id = _entry_id(plugin, action_id)
    run = Run(plugin.id, entry_id, args, caller, context=context, recorded=False)
    await calls.perform(run)
    if (error := run.error) and run.returned is None:
        if error.code == Code.PLUGIN_UI_ACTION_FORBIDDEN and run.started_at is None:
            raise error
        raise HostError(Code.PLUGIN_UI_ACTION_FAILED, error.message, None, error.traceback)
    return run


async def find_action(plugin: Plugin, action_id: str, locale: str) -> PanelAction | None:
    """The one that `perform_action` would run."""
    await plugin.settled()
    entry_id = _entry_id(plugin, action_id)
    return next((it for it in list_actions(plugin, locale) if it["entry_id"] == entry_id), None)


def _entry_id(plugin: Plugin, action_id: str) -> str:
    named = (it.id for it in plugin.entries() if (it.ui_action or {}).get("id") == action_id)
    return next(named, action_id)


def _caller(plugin: Plugin, surface: Surface) -> Caller:
    return Caller(CallerKind.PANEL, plugin.id, tuple(surface.permissions))
