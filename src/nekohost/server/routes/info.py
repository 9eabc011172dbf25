"""Whether the host is up, and what it is running."""

from typing import Literal

from fastapi import APIRouter
from msgspec import Struct

from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, now
from nekohost.wire import SDK_VERSION

router = APIRouter(tags=["Host"])


class Health(Struct):
    status: Literal["ok"]
    time: str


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


@router.get("/health")
@replies(Health)
async def health() -> Json:
    """Needs no token."""
    return Json(Health("ok", now()))


@router.get("/server/info")
@replies(ServerInfo)
async def server_info(host: CurrentHost) -> Json:
    running = {p.id: RunningProcess(True, p.link.pid) for p in host.plugins if p.is_up}
    return Json(
        ServerInfo(
            sdk_version=SDK_VERSION,
            plugins_count=len(host.plugins),
            registered_plugins=[plugin.id for plugin in host.plugins],
            running_plugins_count=len(running),
            running_plugins=list(running),
            running_plugins_status=running,
            time=now(),
        )
    )
