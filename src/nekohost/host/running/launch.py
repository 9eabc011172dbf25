"""Everything that is settled before a worker starts: manifest, dependencies, libraries, config."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from nekohost.host.config import Config
from nekohost.host.confinement.policies import Confinement, Tenant
from nekohost.host.libraries import prepare_libraries
from nekohost.host.manifest import RuntimeSection, Section, read_section
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.dependencies import await_dependencies
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.host.running.sharing import Sharing, plan_sharing
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.phrases import phrased
from nekohost.wire.messages import ConfigSnapshot, Launch, Names, Problem, Table
from nekohost.wire.policy import Policy
from nekohost.wire.shared_libraries import PRELOADED


@dataclass(frozen=True)
class LaunchPlan:
    launch: Launch
    spawn_with: Path | None
    """The Python to spawn, or None to fork."""
    sharing: Sharing
    lacks_libraries: bool
    """Whether it goes without a library that it may import, which could not be installed."""
    policy: Policy | None
    """None if it is not to be confined."""
    is_outdated: Callable[[], Awaitable[bool]]
    """Whether only a restart would let the worker keep to its rights."""


class _StateSection(Section):
    backend: Literal["off", "memory", "file"] = "off"
    persist_mode: Literal["auto", "manual", "off"] | None = None


class LaunchPlanner:
    """Its methods raise `HostError` if the plugin cannot be started as things are."""

    def __init__(
        self,
        layout: Layout,
        catalog: Catalog,
        names: Callable[[], Names],
        environ: Callable[[], dict[str, str]] = dict,
        *,
        spawn: bool = False,
    ) -> None:
        self._layout = layout
        self._catalog = catalog
        self._names = names
        self._environ = environ
        self._spawn = spawn

    async def plan(self, plugin: Plugin) -> LaunchPlan:
        return await self.plan_with(plugin, await prepare_start(plugin, self._catalog))

    async def plan_with(self, plugin: Plugin, config: ConfigSnapshot) -> LaunchPlan:
        """What is left to do on the machine that runs the plugin."""

        def report(progress: str) -> None:
            plugin.log.note("INFO", progress)
            plugin.set_status(
                Status.STARTING, Problem(phrased(progress, "preparing", progress=progress))
            )

        tenant = Tenant(plugin.id, plugin.folder, plugin.rights)
        confinement = Confinement(self._layout, tenant, self._others(plugin))
        manifest, environments = plugin.config.manifest, self._layout.environments
        libraries = await prepare_libraries(
            plugin.id, plugin.folder, environments, report, confinement=confinement
        )
        state = _state_section(plugin, config.config)
        # Not `plugin.runtime`: on a node, that lacks the user's changes.
        runtime = read_section(RuntimeSection, config.config.get("plugin_runtime", {}), "", [])
        launch = Launch(
            plugin_id=plugin.id,
            entry=manifest.plugin.entry,
            folder=str(plugin.folder),
            storage_dir=str(plugin.storage_dir),
            python=str(libraries.python),
            library_paths=[str(path) for path in libraries.paths],
            environ={**confinement.variables(), **self._environ()},
            config=config,
            names=self._names(),
            rights=tenant.rights,
            store_enabled=manifest.plugin.store.enabled,
            database_enabled=manifest.plugin.database.enabled,
            database_name=manifest.plugin.database.name,
            state_backend=state.backend,
            persist_mode=state.persist_mode,
            default_locale=manifest.plugin.i18n.default_locale,
            locales_dir=str(manifest.locales_dir),
            timers=runtime.timers,
        )
        try:
            sharing = await asyncio.to_thread(
                plan_sharing, plugin.folder, libraries.paths, launch.environ
            )
            policy = confinement.worker_policy(partial(plugin.log.note, "WARNING"))
        except OSError as error:
            message = f"The folders of plugin '{plugin.id}' cannot be prepared: {error}."
            raise HostError(Code.STORAGE_ERROR, message) from error
        can_fork = not self._spawn and sharing.own_modules.isdisjoint(PRELOADED)
        python = None if can_fork else libraries.python
        fingerprint = confinement.fingerprint()

        async def is_outdated() -> bool:
            if not confinement.has_granted_paths:
                return confinement.fingerprint() != fingerprint
            now = replace(confinement, others=self._others(plugin))
            return await asyncio.to_thread(now.fingerprint) != fingerprint

        return LaunchPlan(launch, python, sharing, libraries.is_incomplete, policy, is_outdated)

    def _others(self, plugin: Plugin) -> list[Tenant]:
        others = (each for each in self._catalog if each is not plugin)
        return [Tenant(each.id, each.real_folder, each.rights) for each in others]


async def prepare_start(plugin: Plugin, catalog: Catalog) -> ConfigSnapshot:
    """The host's part in a start, wherever the plugin runs. Gives the config to start with."""
    await plugin.reread()
    await await_dependencies(plugin, catalog)
    return await plugin.with_config(Config.snapshot)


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
