"""Surfaces, and the state, source and actions of those that the host renders."""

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
from nekohost.host.plugins.plugin_views import describe_entries, facts_of
from nekohost.host.surfaces.declarations import Surface, Surfaces
from nekohost.host.surfaces.sources import read_source
from nekohost.server.pages.hosted_replies import (
    ActionResult,
    HostedConfig,
    HostedI18n,
    HostedSurface,
    HostedWarning,
    Script,
    SurfaceContext,
    SurfaceList,
    SurfaceSource,
)
from nekohost.server.replies import replies
from nekohost.server.routes.config import describe_config
from nekohost.server.web import (
    CurrentHost,
    Json,
    NamedPlugin,
    error_response,
    json_body,
    read_call,
    shaped,
)
from nekohost.support.errors import Code, HostError
from nekohost.wire.rights import NETWORK
from nekohost.wire.values import to_json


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
@replies(SurfaceList)
async def get_surfaces(plugin: NamedPlugin, locale: str = "en") -> Json:
    """The plugin's panels and guides, and the mistakes in their declarations."""
    found = surfaces_of(plugin)
    surfaces = [_translated(plugin, surface, locale) for surface in found.items]
    return Json(SurfaceList(plugin.id, surfaces, _warnings(found)))


@router.get("/plugin/{plugin_id}/hosted-ui/source")
@replies(SurfaceSource)
def get_source(
    plugin: NamedPlugin, kind: str = "panel", id: str = "main", locale: str = ""
) -> Json:
    """A TSX or Markdown surface's file in the nearest language, and the scripts that it imports."""
    found = surfaces_of(plugin)
    source = read_source(plugin.files, found.find(kind, id), locale)
    source["dependencies"] = [Script(**each) for each in source["dependencies"]]
    source["network"] = plugin.rights.allows(NETWORK)
    return Json(SurfaceSource(plugin.id, kind, id, _warnings(found), **source))


@router.get("/plugin/{plugin_id}/hosted-ui/context")
@replies(SurfaceContext)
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
    i18n = plugin.i18n
    actions = list_actions(plugin, locale) if "action:call" in surface.permissions else []
    return Json(
        SurfaceContext(
            plugin_id=plugin.id,
            kind=kind,
            surface_id=id,
            warnings=_warnings(found),
            plugin=facts_of(plugin, locale),
            surface=_translated(plugin, surface, locale),
            state=i18n.resolve(state["state"], locale=locale),
            state_schema=i18n.resolve(state["state_schema"], locale=locale),
            actions=actions,
            input_schemas={it["id"]: to_json(it["input_schema"]).decode() for it in actions},
            entries=describe_entries(plugin, locale),
            config=await _config_for(plugin, surface),
            i18n=HostedI18n(locale, i18n.default_locale, i18n.messages),
        )
    )


def _translated(plugin: Plugin, surface: Surface, locale: str) -> HostedSurface:
    return HostedSurface(**plugin.i18n.resolve(surface.dump(), locale=locale))


def _warnings(found: Surfaces) -> list[HostedWarning]:
    return [HostedWarning(**each) for each in found.warnings]


async def _config_for(plugin: Plugin, surface: Surface) -> HostedConfig:
    schema = {"type": "object", "additionalProperties": True}
    if "config:read" not in surface.permissions:
        return HostedConfig(schema=schema)
    described = await plugin.with_config(describe_config)
    return HostedConfig(
        schema=schema,
        value=described.config,
        last_modified=described.last_modified,
        profiles_state=described.profiles_state,
    )


class ActionCall(msgspec.Struct):
    args: dict[str, Any] | None = None
    kind: str = "panel"
    surface_id: str = "main"
    locale: str | None = None


@router.post(
    "/plugin/{plugin_id}/hosted-ui/action/{action_id:path}", openapi_extra=json_body(ActionCall)
)
@replies(ActionResult)
async def post_action(
    plugin: NamedPlugin, action_id: str, host: CurrentHost, request: Request
) -> Json:
    """Runs an entry marked `@ui.action`. If it ends with `finish`, `result` is the envelope."""
    call = shaped(await read_call(request, "args"), ActionCall)
    surface = surfaces_of(plugin).find(call.kind, call.surface_id)
    run = await call_action(host.calls, plugin, surface, action_id, call.args or {})
    is_finished = run.returned and run.returned.envelope
    result = run_views.envelope(run) if is_finished else run_views.raw_result(run)
    return Json(ActionResult(plugin.id, run.entry_id, result))
