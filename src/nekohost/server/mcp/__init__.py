"""MCP over streamable HTTP, and the pipe that `nekohost mcp` joins its stdio to."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from nekohost.host import Host
from nekohost.server.web import UNPACED, CurrentHost, Json, read_object, shaped
from nekohost.support.tasks import in_background

if TYPE_CHECKING:
    from nekohost.server.mcp.transports import Transports


class _OnFirstUse:
    """The SDK is slow to import and large, so a host that has no MCP client goes without it."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._wanted = asyncio.Event()
        self._transports: asyncio.Future[Transports] = asyncio.Future()

    async def get(self) -> "Transports":
        self._wanted.set()
        return await asyncio.shield(self._transports)

    async def keep_running(self) -> None:
        await self._wanted.wait()
        try:
            module = await asyncio.to_thread(importlib.import_module, f"{__name__}.transports")
        except ImportError as error:
            self._transports.set_exception(error)
            return
        await module.Transports(self._host).run(self._transports.set_result)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.mcp = _OnFirstUse(app.state.host)
    async with in_background(app.state.mcp.keep_running()):
        yield


class _HandedOver(Response):
    """Leaves the rest of the request, and the whole reply, to another application."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[UNPACED] = True
        await self._app(scope, receive, send)


router = APIRouter(lifespan=_lifespan, include_in_schema=False)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def streamable_http(request: Request) -> Response:
    return _HandedOver((await request.app.state.mcp.get()).http)


@router.post("/mcp/pipe")
async def pipe(request: Request) -> Response:
    """The request's body is what a stdio client writes, and the reply's is what it reads."""
    return _HandedOver((await request.app.state.mcp.get()).pipe)


@router.post("/mcp/paths")
async def add_paths(request: Request, host: CurrentHost) -> Json:
    """Serve the plugins that `nekohost mcp` was given."""
    host.add_paths(*shaped((await read_object(request)).get("paths"), list[str]))
    return Json({"success": True})
