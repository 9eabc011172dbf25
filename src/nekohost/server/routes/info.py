"""Whether the host is up, and what it is running."""

from typing import Literal

from fastapi import APIRouter, Request
from msgspec import Struct

from nekohost.host import Status
from nekohost.server.callers import caller_of
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, now
from nekohost.wire import SDK_VERSION

router = APIRouter(tags=["Host"])


class Health(Struct):
    status: Literal["ok"]
    time: str


class Readiness(Struct):
    status: Literal["ready", "not_ready"]
    wanted: int
    """How many plugins are meant to be running."""
    down: int
    """How many of those are not."""


class RunningProcess(Struct):
    alive: bool
    pid: int | None


class ServerInfo(Struct):
    sdk_version: str
    plugins_count: int
    registered_plugins: list[str]
    running_plugins_count: int
    running_plugins: list[str]
    running_plugins_status: dict[str, RunningProcess]
    time: str


@router.head("/health", include_in_schema=False)
@router.get("/health")
@replies(Health)
async def health() -> Json:
    """Needs no token."""
    return Json(Health("ok", now()))


@router.head("/ready", include_in_schema=False)
@router.get("/ready")
@replies(Readiness)
async def ready(host: CurrentHost) -> Json:
    """503 while a plugin that is meant to run does not. It needs no token, so it names none."""
    wanted = list(filter(host.lifecycle.is_wanted, host.plugins))
    down = sum(plugin.status is not Status.RUNNING for plugin in wanted)
    reply = Readiness("not_ready" if down else "ready", len(wanted), down)
    return Json(reply, 503 if down else 200, {"Cache-Control": "no-store"})


@router.get("/server/info")
@replies(ServerInfo)
async def server_info(host: CurrentHost, request: Request) -> Json:
    """A static page is told only of its own plugin."""
    plugins = [each for each in host.plugins if host.access.may_reach(caller_of(request), each.id)]
    running = {p.id: RunningProcess(True, p.link.pid) for p in plugins if p.is_up}
    return Json(
        ServerInfo(
            sdk_version=SDK_VERSION,
            plugins_count=len(plugins),
            registered_plugins=[plugin.id for plugin in plugins],
            running_plugins_count=len(running),
            running_plugins=list(running),
            running_plugins_status=running,
            time=now(),
        )
    )
