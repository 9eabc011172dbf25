"""Where each installed plugin came from, and whether there is something newer there."""

import asyncio
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from nekohost.host.install.downloads import Update, downloaded, remote_origin
from nekohost.host.install.sources import source_of_updates
from nekohost.host.install.sources.release import is_newer
from nekohost.host.install.staging import unpacked
from nekohost.host.install.versions import Versions, version_in
from nekohost.host.packages.origin import Origin, OriginKind
from nekohost.support.atomic_write import replace_file
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.wire.messages import Problem

_CHECKS_AT_ONCE = 4


class PluginOrigin(Struct):
    plugin_id: str
    version: str
    origin: Origin | None
    """None if its folder was copied in by hand, or installed before origins were recorded."""
    update: str | None
    """The version, tag or commit that the last check found, if it is newer."""
    problem: Problem | None = None
    """Why the check that gave this reply failed."""


class _Finding(Struct):
    """It holds only while the plugin has that origin, so no install needs to clear it."""

    origin: Origin
    update: str | None


def list_origins(layout: Layout) -> list[PluginOrigin]:
    """It blocks, and contacts nothing."""
    listed = []
    for plugin_id, versions in Versions.of_installed(layout).items():
        origin, update = versions.origin, None
        with suppress(OSError, msgspec.DecodeError):
            last = msgspec.json.decode(_finding(layout, plugin_id).read_bytes(), type=_Finding)
            update = last.update if last.origin == origin else None
        listed.append(PluginOrigin(plugin_id, version_in(versions.folder), origin, update))
    return listed


async def check_for_updates(
    layout: Layout, plugin_id: str | None = None, kind: OriginKind | None = None
) -> list[PluginOrigin]:
    """Asks the source of one plugin, of those of one kind, or of all. It installs nothing."""
    if plugin_id is not None:
        await remote_origin(layout, plugin_id)
    turns = asyncio.Semaphore(_CHECKS_AT_ONCE)

    async def check(plugin: PluginOrigin) -> PluginOrigin:
        origin = plugin.origin
        if origin and origin.kind != "file" and kind in (None, origin.kind):
            try:
                async with turns:
                    plugin.update = await _newer(layout, plugin, origin)
                finding = _Finding(origin, plugin.update)
                await asyncio.to_thread(_remember, layout, plugin.plugin_id, finding)
            except HostError as error:
                plugin.problem = Problem(error.message, "", Code.parse(error.code), error.phrase)
        return plugin

    listed = await asyncio.to_thread(list_origins, layout)
    return await asyncio.gather(*(check(it) for it in listed if plugin_id in (None, it.plugin_id)))


async def _newer(layout: Layout, plugin: PluginOrigin, origin: Origin) -> str | None:
    release = await source_of_updates(plugin.plugin_id, origin).release()
    offered = release.origin
    if offered.revision is None:
        is_pinned = offered.sha256 == origin.sha256
        return None if is_pinned else await _newer_at_url(layout, plugin, origin)
    if is_newer(offered.revision, origin.revision or ""):
        return offered.revision
    if origin.revision in release.yanked:
        message = (
            f"The installed version, {origin.revision}, has been yanked by its author. "
            f"`nekohost install {origin.source}` goes back to {offered.revision}."
        )
        raise HostError(Code.CONFLICT, message)
    return None


async def _newer_at_url(layout: Layout, plugin: PluginOrigin, origin: Origin) -> str | None:
    """Only the package itself can say what it is."""
    async with downloaded(layout, Update(plugin.plugin_id), lambda _: None) as download:
        if download.origin.sha256 == origin.sha256:
            return None
        async with unpacked(layout, download, None) as package:
            version = package.plugins[0].plugin.version
    is_older = is_newer(plugin.version, version) and not is_newer(version, plugin.version)
    return None if is_older else version


def _remember(layout: Layout, plugin_id: str, finding: _Finding) -> None:
    try:
        replace_file(_finding(layout, plugin_id), msgspec.json.encode(finding))
    except OSError as error:
        raise HostError(Code.STORAGE_ERROR, f"The result cannot be saved: {error}.") from error


def _finding(layout: Layout, plugin_id: str) -> Path:
    return layout.installations / "updates" / f"{plugin_id}.json"
