"""A plugin's config, whole, as its own pages read and write it."""

import msgspec
from fastapi import APIRouter, Request

from nekohost.host.config import Config
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped
from nekohost.wire.messages import Table
from nekohost.wire.values import iso_time

router = APIRouter(tags=["Config"])


class NewConfig(msgspec.Struct):
    config: Table


class PluginConfig(msgspec.Struct):
    plugin_id: str
    config: Table
    base_config: Table
    last_modified: str | None
    config_path: str
    profiles_state: Table
    warnings: list[str]


class ConfigReplaced(msgspec.Struct):
    success: bool
    plugin_id: str
    config: Table
    requires_reload: bool
    message: str


@router.get("/plugin/{plugin_id}/config")
@replies(PluginConfig)
async def get_config(plugin: NamedPlugin) -> Json:
    return Json(await plugin.with_config(describe_config))


@router.put("/plugin/{plugin_id}/config", openapi_extra=json_body(NewConfig))
@replies(ConfigReplaced)
async def put_config(plugin: NamedPlugin, host: CurrentHost, request: Request) -> Json:
    """Replaces the top-level tables that `config` has, and keeps the others."""
    tables = shaped(await read_object(request), NewConfig).config
    problem = await host.configure(
        plugin.id, lambda config: config.replace(tables, keep_other_tables=True)
    )
    return Json(
        ConfigReplaced(
            success=True,
            plugin_id=plugin.id,
            config=await plugin.with_config(Config.effective),
            requires_reload=True,
            message=f"Config saved, but {problem.message}" if problem else "Config saved",
        )
    )


def describe_config(config: Config) -> PluginConfig:
    source = config.path if config.path.exists() else config.manifest.folder
    return PluginConfig(
        plugin_id=config.manifest.id,
        config=config.effective(),
        base_config=config.base(),
        last_modified=iso_time(source.stat().st_mtime) if source.exists() else None,
        config_path=str(config.path),
        profiles_state=config.profiles().describe(),
        warnings=config.warnings,
    )
