"""Plugins' own pages."""

from fastapi import APIRouter

from nekohost.server.pages import events, files, hosted, sandbox

router = APIRouter(tags=["Pages"])
for part in (files, events, hosted, sandbox):
    router.include_router(part.router)
