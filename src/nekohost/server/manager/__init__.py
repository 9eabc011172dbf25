"""What only the Plugin Manager uses."""

from fastapi import APIRouter

from nekohost.server.manager import bus, config, events, history, plugins, shell
from nekohost.server.manager.journal import keeping_journal

router = APIRouter(tags=["Manager"], lifespan=keeping_journal)
for part in (events, plugins, config, history, bus, shell):
    router.include_router(part.router)
