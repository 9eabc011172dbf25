"""Listing, starting and stopping plugins."""

from fastapi import APIRouter, Response

from nekohost.host import Host, Plugin, Status
from nekohost.host.plugins.plugin_views import describe
from nekohost.server.web import CurrentHost, Json, NamedPlugin, now
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table
from nekohost.wire.values import iso_time

router = APIRouter(tags=["Plugins"])


@router.get("/plugins")
async def list_plugins(host: CurrentHost, locale: str | None = None, summary: bool = False) -> Json:
    """Every plugin with its entries, in the language of `locale`. A summary has no schemas."""
    plugins = [describe(plugin, locale, summary=summary) for plugin in host.plugins]
    return Json({"plugins": plugins, "message": "" if plugins else "no plugins registered"})


@router.get("/api/plugins/{plugin_id}")
async def get_plugin(plugin: NamedPlugin, locale: str | None = None, settled: bool = False) -> Json:
    """One item of `/plugins`. With `settled`, a plugin that is starting is waited for."""
    if settled:
        await plugin.settled()
    return Json(describe(plugin, locale))


@router.get("/plugin/status")
async def get_status(host: CurrentHost, plugin_id: str | None = None) -> Json:
    """What each running plugin last gave to `report_status`, or else the state of its process."""
    if plugin_id is not None:
        return Json({**_status(host.plugins[plugin_id]), "time": now()})
    return Json({"plugins": {plugin.id: _status(plugin) for plugin in host.plugins}, "time": now()})


@router.post("/plugin/{plugin_id}/start")
async def start_plugin(plugin: NamedPlugin, host: CurrentHost) -> Json:
    """Answers once it is running. It then also starts with the host."""
    try:
        plugin = await host.start(plugin.id)
    finally:  # After a rollback, the start is an error though the earlier version runs.
        unsaved = await _save_auto_start(host, plugin, True) if plugin.is_up else ""
    return _done(plugin, "is running", unsaved)


@router.post("/plugin/{plugin_id}/stop")
async def stop_plugin(plugin: NamedPlugin, host: CurrentHost) -> Json:
    """Answers once its processes have ended. It then no longer starts with the host."""
    was_idle = plugin.status in (Status.STOPPED, Status.LOAD_FAILED)
    await host.stop(plugin.id)  # Even so: a start may be waiting for its turn.
    if was_idle:
        raise HostError(Code.PLUGIN_NOT_RUNNING, f"Plugin '{plugin.id}' is not running.")
    return _done(plugin, "is stopped", await _save_auto_start(host, plugin, False))


@router.post("/plugin/{plugin_id}/reload")
async def reload_plugin(plugin: NamedPlugin, host: CurrentHost) -> Json:
    return _done(await host.reload(plugin.id), "is reloaded")


@router.get("/media/{media_id}", response_class=Response)
async def get_media(media_id: str, host: CurrentHost) -> Response:
    """An image from `ctx.images.upload`, until it expires."""
    jpeg = host.media.get(media_id)
    if jpeg is None:
        raise HostError(Code.NOT_FOUND, "There is no such image, or it has expired.")
    return Response(
        jpeg, headers={"Cache-Control": "private, max-age=300"}, media_type="image/jpeg"
    )


def _status(plugin: Plugin) -> Table:
    status, updated_at, source = {"status": plugin.status}, now(), "host"
    if plugin.reported and plugin.status is Status.RUNNING:
        reported, at = plugin.reported
        status, updated_at, source = {**status, **reported}, iso_time(at), "plugin"
    return {"plugin_id": plugin.id, "status": status, "updated_at": updated_at, "source": source}


async def _save_auto_start(host: Host, plugin: Plugin, auto_start: bool) -> str:
    """Returns why it could not be saved, which does not undo the start or the stop."""
    try:
        await host.set_preference(plugin.id, auto_start=auto_start)
    except HostError as error:
        return f"that is not remembered for the host's next start: {error}"
    return ""


def _done(plugin: Plugin, outcome: str, unsaved: str = "") -> Json:
    caveats = filter(None, (plugin.problem.message if plugin.problem else "", unsaved))
    message = " But ".join([f"Plugin '{plugin.id}' {outcome}.", *caveats])
    return Json({"success": True, "plugin_id": plugin.id, "message": message})
