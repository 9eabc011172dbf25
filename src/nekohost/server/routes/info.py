"""Whether the host is up, and what it is running."""

from fastapi import APIRouter

from nekohost.server.web import CurrentHost, Json, now
from nekohost.wire import SDK_VERSION

router = APIRouter(tags=["Host"])


@router.get("/health")
async def health() -> Json:
    """Needs no token."""
    return Json({"status": "ok", "time": now()})


@router.get("/server/info")
async def server_info(host: CurrentHost) -> Json:
    running = {p.id: {"alive": True, "pid": p.link.pid} for p in host.plugins if p.is_up}
    return Json(
        {
            "sdk_version": SDK_VERSION,
            "plugins_count": len(host.plugins),
            "registered_plugins": [plugin.id for plugin in host.plugins],
            "running_plugins_count": len(running),
            "running_plugins": list(running),
            "running_plugins_status": running,
            "time": now(),
        }
    )
