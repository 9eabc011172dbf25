"""What only the Plugin Manager uses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI

from nekohost.server.manager import (
    bus,
    config,
    events,
    history,
    locale,
    logs,
    plugins,
    shared_stream,
    shell,
)
from nekohost.server.manager.journal import keeping_journal


@asynccontextmanager
async def _keeping_state(app: FastAPI) -> AsyncIterator[None]:
    app.state.shared_streams = {}
    async with keeping_journal(app):
        yield


router = APIRouter(tags=["Manager"], lifespan=_keeping_state)
for part in (events, shared_stream, plugins, config, history, bus, logs, locale, shell):
    router.include_router(part.router)
