"""The web application: routers over one `Host`, and how their errors become replies."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.types import Receive, Scope, Send

from nekohost.host import Host
from nekohost.server import manager, mcp, pages, sign_in
from nekohost.server.direct import DirectRoutes
from nekohost.server.replies import describe_replies
from nekohost.server.routes import (
    approvals,
    bridge,
    calls,
    chat,
    chat_cards,
    chat_inbox,
    config,
    info,
    market,
    mcp_servers,
    packages,
    plugin_models,
    plugins,
    rights,
    runs,
    saved_models,
    tokens,
)
from nekohost.server.web import Json, body_budget, error_response
from nekohost.support.errors import Code, HostError
from nekohost.support.version import __version__

PAGE_ROUTERS = (runs.router, config.router, info.router, pages.router)
"""What plugins' own pages may reach."""
ALL_ROUTERS = (
    calls.router,
    bridge.calls_router,
    *PAGE_ROUTERS,
    plugins.router,
    packages.router,
    market.router,
    rights.router,
    plugin_models.router,
    approvals.router,
    chat.router,
    chat_cards.router,
    chat_inbox.router,
    saved_models.router,
    mcp.router,
    mcp_servers.router,
    bridge.router,
    sign_in.router,
    tokens.router,
    manager.router,
)
"""A router that needs something to live as long as the server gives itself a `lifespan`."""


class _App(FastAPI):
    direct: DirectRoutes

    @cached_property
    def _describing(self) -> asyncio.Lock:
        return asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = self
        if scope["type"] == "http" and await self.direct.serve(scope, receive, send):
            return
        if scope.get("path") == self.openapi_url:
            async with self._describing:  # The first time takes too long for the loop.
                await asyncio.to_thread(self.openapi)
        await super().__call__(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema:
            return self.openapi_schema
        schema = super().openapi()
        describe_replies(schema, self.routes)
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        return schema


def create_app(host: Host, routers: Sequence[APIRouter] = ALL_ROUTERS) -> FastAPI:
    # FastAPI's own /docs would run a script from the internet beside the user's token.
    app = _App(title="nekohost", version=__version__, docs_url=None, redoc_url=None)
    app.state.host, app.state.body_budget = host, body_budget()
    app.direct = DirectRoutes(
        each for each in routers if each in (calls.router, bridge.calls_router, runs.router)
    )
    for router in routers:
        app.include_router(router)

    @app.exception_handler(HostError)
    async def host_error(request: Request, error: HostError) -> Json:
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Json:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return error_response(HostError(Code.MALFORMED_BODY, ascii("; ".join(faults))[1:-1]))

    return app
