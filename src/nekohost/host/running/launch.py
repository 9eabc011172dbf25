"""Everything that is settled before a worker starts: manifest, dependencies, libraries, config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nekohost.host.libraries import Libraries, prepare_libraries
from nekohost.host.manifest import Section, read_manifest, read_section
from nekohost.host.plugins.plugin import Plugin, Status
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.wire import PRELOADED
from nekohost.wire.messages import ConfigSnapshot, Launch, Names, Problem, Table


@dataclass(frozen=True)
class LaunchPlan:
    launch: Launch
    spawn_with: Path | None
    """The Python to spawn, or None to fork."""


class _StateSection(Section):
    backend: Literal["off", "memory", "file"] = "off"
    persist_mode: Literal["auto", "manual", "off"] | None = None


def reread_manifest(plugin: Plugin) -> None:
    """Raises `HostError` if it cannot be read, or is now another plugin's."""
    manifest = read_manifest(plugin.folder)
    if manifest.id != plugin.id:
        message = f"{plugin.folder} now has the id {manifest.id!r}. Reload '{plugin.id}'."
        raise HostError(Code.INVALID_FILE, message)
    plugin.adopt(manifest)


async def plan_launch(
    plugin: Plugin,
    layout: Layout,
    environ: dict[str, str],
    config: ConfigSnapshot,
    names: Names,
    *,
    spawn: bool,
) -> LaunchPlan:
    def report(progress: str) -> None:
        plugin.log.note("INFO", progress)
        plugin.set_status(Status.STARTING, Problem(progress))

    manifest = plugin.config.manifest
    libraries = await prepare_libraries(plugin.id, plugin.folder, layout.environments, report)
    state = _state_section(plugin, config.config)
    launch = Launch(
        plugin_id=plugin.id,
        entry=manifest.plugin.entry,
        folder=str(plugin.folder),
        storage_dir=str(plugin.storage_dir),
        python=str(libraries.python),
        library_paths=[str(path) for path in libraries.paths],
        environ=environ,
        config=config,
        names=names,
        store_enabled=manifest.plugin.store.enabled,
        database_enabled=manifest.plugin.database.enabled,
        database_name=manifest.plugin.database.name,
        state_backend=state.backend,
        persist_mode=state.persist_mode,
        default_locale=manifest.plugin.i18n.default_locale,
        locales_dir=str(manifest.locales_dir),
    )
    return LaunchPlan(launch, libraries.python if spawn or _shadows_preloaded(libraries) else None)


def _shadows_preloaded(libraries: Libraries) -> bool:
    names = [name + suffix for name in PRELOADED for suffix in ("", ".py")]
    return any((path / name).exists() for path in libraries.paths for name in names)


def _state_section(plugin: Plugin, config: Table) -> _StateSection:
    table = config.get("plugin_state", {})
    warnings: list[str] = []
    state = read_section(_StateSection, table, "plugin_state", warnings)
    # Unlike other settings this has no safe default: a wrong guess would lose the state.
    if not isinstance(table, dict) or table.get("backend", state.backend) != state.backend:
        message = 'plugin_state.backend must be "off", "memory" or "file".'
        raise HostError(Code.INVALID_FILE, f"Plugin '{plugin.id}': {message}")
    for warning in warnings:
        plugin.log.note("WARNING", warning)
    checkpoint = config.get("plugin_checkpoint")
    older_mode = checkpoint.get("freeze_mode") if isinstance(checkpoint, dict) else None
    if state.persist_mode in (None, "off") and older_mode in ("auto", "manual"):
        return state.model_copy(update={"persist_mode": older_mode})
    return state
