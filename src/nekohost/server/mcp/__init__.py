"""MCP over streamable HTTP, and the pipe that `nekohost mcp` joins its stdio to."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING

from fastapi import APIRouter, FastAPI, Request, Response
from msgspec import structs
from starlette.types import ASGIApp, Receive, Scope, Send

from nekohost.host import Host
from nekohost.host.calls.callers import MCP, Token
from nekohost.server.callers import token_of
from nekohost.server.web import UNPACED, CurrentHost, Json, read_object, shaped
from nekohost.support.tasks import cancel_all

if TYPE_CHECKING:
    from nekohost.server.mcp.transports import Transports


class _ByToken:
    """The owner and each named token have an MCP server of their own, from their first request.

    The SDK is slow to import and large, so a host that has no MCP client goes without it.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._ready: dict[Token | None, asyncio.Future[Transports]] = {}
        self._tasks: dict[Token | None, asyncio.Task[None]] = {}

    async def get(self, token: Token | None) -> "Transports":
        if token not in self._ready:
            self._ready[token] = asyncio.Future()
            self._tasks[token] = asyncio.create_task(self._serve(token, self._ready[token]))
        return await asyncio.shield(self._ready[token])

    def drop(self, token: Token) -> None:
        if task := self._tasks.pop(token, None):
            task.cancel()
            self._ready.pop(token).cancel()

    async def aclose(self) -> None:
        await cancel_all(self._tasks.values())

    async def _serve(self, token: Token | None, ready: "asyncio.Future[Transports]") -> None:
        try:
            module = await asyncio.to_thread(importlib.import_module, f"{__name__}.transports")
        except ImportError as error:
            ready.set_exception(error)
            return
        await module.Transports(self._host, structs.replace(MCP, token=token)).run(ready.set_result)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with aclosing(_ByToken(app.state.host)) as app.state.mcp:
        with app.state.tokens.revoked.connected(app.state.mcp.drop):
            yield


async def _transports_for(request: Request) -> "Transports":
    servers: _ByToken = request.app.state.mcp
    return await servers.get(token_of(request))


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
    return _HandedOver((await _transports_for(request)).http)


@router.post("/mcp/pipe")
async def pipe(request: Request) -> Response:
    """The request's body is what a stdio client writes, and the reply's is what it reads."""
    return _HandedOver((await _transports_for(request)).pipe)


@router.post("/mcp/paths")
async def add_paths(request: Request, host: CurrentHost) -> Json:
    """Serve the plugins that `nekohost mcp` was given."""
    host.add_paths(*shaped((await read_object(request)).get("paths"), list[str]))
    return Json({"success": True})
