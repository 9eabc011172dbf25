"""Listing, starting and stopping plugins."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from msgspec import UNSET, Raw, Struct, UnsetType, structs

from nekohost.host import Host, Plugin, Status
from nekohost.host.plugins.plugin_views import PluginDetail, describe
from nekohost.server.callers import token_of
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, now
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table
from nekohost.wire.values import iso_time, to_json

router = APIRouter(tags=["Plugins"])

_PLUGINS_PER_TURN = 10


class PluginList(Struct):
    plugins: list[PluginDetail]
    message: str


class StatusReport(Struct):
    """`time` is there when one plugin was asked for."""

    plugin_id: str
    status: Table
    updated_at: str
    source: Literal["host", "plugin"]
    time: str | UnsetType = UNSET


class StatusReports(Struct):
    plugins: dict[str, StatusReport]
    time: str


class CommandDone(Struct):
    success: bool
    plugin_id: str
    message: str


@router.get("/plugins")
@replies(PluginList)
async def list_plugins(
    request: Request, host: CurrentHost, locale: str | None = None, summary: bool = False
) -> Json:
    """Every plugin with its entries, in the language of `locale`. A summary has no schemas.

    A named token gets only those that it may call.
    """
    token = token_of(request)
    plugins = [each for each in host.plugins if not token or token.may_call(each.id)]
    versions = [None] * len(plugins) if token else await _previous_versions(host, plugins)
    encoded: list[Any] = []
    for plugin, version in zip(plugins, versions, strict=True):
        detail = describe(plugin, locale, summary=summary, previous_version=version)
        # Encoded at once, so that thousands of views do not pile up for the garbage collector.
        encoded.append(Raw(to_json(_for_a_caller(detail) if token else detail)))
        if len(encoded) % _PLUGINS_PER_TURN == 0:
            await asyncio.sleep(0)  # Calls go on meanwhile.
    return Json(PluginList(encoded, "" if plugins else "no plugins registered"))


@router.get("/api/plugins/{plugin_id}")
@replies(PluginDetail)
async def get_plugin(
    plugin: NamedPlugin, host: CurrentHost, locale: str | None = None, settled: bool = False
) -> Json:
    """One item of `/plugins`. With `settled`, a plugin that is starting is waited for."""
    if settled:
        await plugin.settled()
    [version] = await _previous_versions(host, [plugin])
    return Json(describe(plugin, locale, previous_version=version))


@router.get("/plugin/status")
@replies(StatusReports, StatusReport)
async def get_status(host: CurrentHost, plugin_id: str | None = None) -> Json:
    """What each running plugin last gave to `report_status`, or else the state of its process."""
    if plugin_id is not None:
        return Json(structs.replace(_status(host.plugins[plugin_id]), time=now()))
    return Json(StatusReports({plugin.id: _status(plugin) for plugin in host.plugins}, now()))


@router.post("/plugin/{plugin_id}/start")
@replies(CommandDone)
async def start_plugin(plugin: NamedPlugin, host: CurrentHost) -> Json:
    """Answers once it is running. It then also starts with the host."""
    try:
        plugin = await host.start(plugin.id)
    finally:  # After a rollback, the start is an error though the earlier version runs.
        unsaved = await _save_auto_start(host, plugin, True) if plugin.is_up else ""
    return _done(plugin, "is running", unsaved)


@router.post("/plugin/{plugin_id}/stop")
@replies(CommandDone)
async def stop_plugin(plugin: NamedPlugin, host: CurrentHost) -> Json:
    """Answers once its processes have ended. It then no longer starts with the host."""
    was_idle = plugin.status in (Status.STOPPED, Status.LOAD_FAILED)
    try:
        unreached = await host.stop(plugin.id)  # Even so: a start may be waiting for its turn.
    finally:  # The stop of a plugin whose node is offline is an error, and takes effect later.
        unsaved = "" if was_idle else await _save_auto_start(host, plugin, False)
    if was_idle:
        raise HostError(Code.PLUGIN_NOT_RUNNING, f"Plugin '{plugin.id}' is not running.")
    if unreached:
        return _done(plugin, "is stopped on the nodes that are online", unsaved, unreached.message)
    return _done(plugin, "is stopped", unsaved)


@router.post("/plugin/{plugin_id}/reload")
@replies(CommandDone)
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


async def _previous_versions(host: Host, plugins: list[Plugin]) -> list[str | None]:
    return await asyncio.to_thread(lambda: list(map(host.installer.previous_version, plugins)))


def _for_a_caller(detail: PluginDetail) -> PluginDetail:
    """Without what tells of this machine, such as paths and tracebacks."""
    return structs.replace(
        detail,
        path="",
        node=None,
        pid=None,
        rights=[],
        problem=None,
        failed_upgrade=None,
        warnings=[],
        phrases={},
        stores_read={},
        list_actions=[],
    )


def _status(plugin: Plugin) -> StatusReport:
    status = {"status": plugin.status}
    if plugin.reported and plugin.status is Status.RUNNING:
        reported, at = plugin.reported
        return StatusReport(plugin.id, status | reported, iso_time(at), "plugin")
    return StatusReport(plugin.id, status, now(), "host")


async def _save_auto_start(host: Host, plugin: Plugin, auto_start: bool) -> str:
    """Returns why it could not be saved, which does not undo the start or the stop."""
    try:
        await host.set_preference(plugin.id, auto_start=auto_start)
    except HostError as error:
        return f"that is not remembered for the host's next start: {error}"
    return ""


def _done(plugin: Plugin, outcome: str, unsaved: str = "", note: str = "") -> Json:
    caveats = filter(None, (plugin.problem.message if plugin.problem else "", unsaved))
    message = " But ".join([f"Plugin '{plugin.id}' {outcome}.", *caveats])
    return Json(CommandDone(True, plugin.id, f"{message} {note}".rstrip()))
