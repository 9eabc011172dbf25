"""A plugin's config, whole, as its own pages read and write it."""

import asyncio

import msgspec
from fastapi import APIRouter, Request

from nekohost.host import Plugin
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped
from nekohost.wire.messages import Table
from nekohost.wire.values import iso_time

router = APIRouter(tags=["Config"])


class NewConfig(msgspec.Struct):
    config: Table


@router.get("/plugin/{plugin_id}/config")
async def get_config(plugin: NamedPlugin) -> Json:
    return Json(await asyncio.to_thread(describe_config, plugin))


@router.put("/plugin/{plugin_id}/config", openapi_extra=json_body(NewConfig))
async def put_config(plugin: NamedPlugin, host: CurrentHost, request: Request) -> Json:
    """Replaces the top-level tables that `config` has, and keeps the others."""
    tables = shaped(await read_object(request), NewConfig).config
    problem = await host.configure(
        plugin.id, lambda config: config.replace(tables, keep_other_tables=True)
    )
    return Json(
        {
            "success": True,
            "plugin_id": plugin.id,
            "config": await asyncio.to_thread(plugin.config.effective),
            "requires_reload": True,
            "message": f"Config saved, but {problem.message}" if problem else "Config saved",
        }
    )


def describe_config(plugin: Plugin) -> Table:
    config = plugin.config
    source = config.path if config.path.exists() else plugin.folder
    return {
        "plugin_id": plugin.id,
        "config": config.effective(),
        "base_config": config.base(),
        "last_modified": iso_time(source.stat().st_mtime) if source.exists() else None,
        "config_path": str(config.path),
        "profiles_state": config.profiles().describe(),
        "warnings": config.warnings,
    }
