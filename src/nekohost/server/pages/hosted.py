"""Surfaces, and the state, source and actions of those that the host renders."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from nekohost.host import Plugin
from nekohost.host.calls import run_views
from nekohost.host.calls.panels import (
    NO_STATE,
    call_action,
    list_actions,
    read_state,
    surfaces_of,
)
from nekohost.host.plugins.plugin_views import describe
from nekohost.host.surfaces.declarations import Surface
from nekohost.host.surfaces.sources import read_source
from nekohost.server.routes.config import describe_config
from nekohost.server.web import (
    CurrentHost,
    Json,
    NamedPlugin,
    error_response,
    json_body,
    read_object,
    shaped,
)
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table


class _HostedRoute(APIRoute):
    """On these routes a stopped plugin is a 409, where elsewhere it is a 404."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_own_statuses(request: Request) -> Response:
            try:
                return await handle(request)
            except HostError as error:
                return error_response(error, 409 if error.code == Code.PLUGIN_NOT_RUNNING else None)

        return handle_with_own_statuses


router = APIRouter(route_class=_HostedRoute)


@router.get("/plugin/{plugin_id}/surfaces")
async def get_surfaces(plugin: NamedPlugin, locale: str = "en") -> Json:
    """The plugin's panels and guides, and the mistakes in their declarations."""
    found = surfaces_of(plugin)
    surfaces = plugin.i18n.resolve([surface.dump() for surface in found.items], locale=locale)
    return Json({"plugin_id": plugin.id, "surfaces": surfaces, "warnings": found.warnings})


@router.get("/plugin/{plugin_id}/hosted-ui/source")
def get_source(
    plugin: NamedPlugin, kind: str = "panel", id: str = "main", locale: str = ""
) -> Json:
    """A TSX or Markdown surface's file in the nearest language, and the scripts that it imports."""
    found = surfaces_of(plugin)
    source = read_source(plugin.folder, found.find(kind, id), locale)
    names = {"plugin_id": plugin.id, "kind": kind, "surface_id": id}
    return Json({**names, **source, "warnings": found.warnings})


@router.get("/plugin/{plugin_id}/hosted-ui/context")
async def get_context(
    plugin: NamedPlugin,
    host: CurrentHost,
    kind: str = "panel",
    id: str = "main",
    locale: str = "en",
) -> Json:
    """All that a panel shows. A provider that fails gives a warning and an empty state."""
    found = surfaces_of(plugin)
    surface = found.find(kind, id)
    try:
        state = await read_state(host.calls, host.access, plugin, surface)
    except HostError as error:
        state = NO_STATE
        found.warn(f"plugin.ui.{kind}.{id}", "ui_context_failed", f"has no state: {error}")
    about, i18n = describe(plugin, locale), plugin.i18n
    entries = about.pop("entries")
    return Json(
        {
            "plugin_id": plugin.id,
            "kind": kind,
            "surface_id": id,
            "plugin": about,
            **i18n.resolve({"surface": surface.dump(), **state}, locale=locale),
            "actions": list_actions(plugin, locale) if "action:call" in surface.permissions else [],
            "entries": entries,
            "config": await asyncio.to_thread(_config_for, plugin, surface),
            "warnings": found.warnings,
            "i18n": {
                "locale": locale,
                "default_locale": i18n.default_locale,
                "messages": i18n.messages,
            },
        }
    )


def _config_for(plugin: Plugin, surface: Surface) -> Table:
    view = {"schema": {"type": "object", "additionalProperties": True}, "readonly": True}
    if "config:read" not in surface.permissions:
        return {**view, "value": {}}
    config = describe_config(plugin)
    facts = {key: config[key] for key in ("last_modified", "profiles_state")}
    return {**view, "value": config["config"], **facts}


class ActionCall(msgspec.Struct):
    args: dict[str, Any] | None = None
    kind: str = "panel"
    surface_id: str = "main"
    locale: str | None = None


@router.post(
    "/plugin/{plugin_id}/hosted-ui/action/{action_id:path}", openapi_extra=json_body(ActionCall)
)
async def post_action(
    plugin: NamedPlugin, action_id: str, host: CurrentHost, request: Request
) -> Json:
    """Runs an entry marked `@ui.action`. If it ends with `finish`, `result` is the envelope."""
    call = shaped(await read_object(request), ActionCall)
    surface = surfaces_of(plugin).find(call.kind, call.surface_id)
    run = await call_action(host.calls, plugin, surface, action_id, call.args or {})
    envelope = run_views.envelope(run)
    result = envelope if run.returned and run.returned.envelope else envelope["data"]
    return Json({"plugin_id": plugin.id, "action_id": run.entry_id, "result": result})
