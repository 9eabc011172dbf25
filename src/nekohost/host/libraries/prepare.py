"""The step before every start of a plugin. For most plugins it finds nothing to do."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nekohost.host.confinement.policies import Confinement
from nekohost.host.libraries.declared import declared_requirements
from nekohost.host.libraries.imports import shipped_imports
from nekohost.support.errors import Code, HostError
from nekohost.support.scratch import scratch_folder


@dataclass(frozen=True)
class Libraries:
    python: Path
    """The plugin's interpreter: its environment's, or the host's if it needs none."""
    paths: tuple[Path, ...]
    """What goes first on `sys.path`: `vendor/`, then the environment's site-packages."""
    is_incomplete: bool = False
    """Whether a library that the plugin can load without could not be installed."""


async def prepare_libraries(
    plugin_id: str,
    folder: Path,
    environments: Path,
    report: Callable[[str], None],
    *,
    retry: bool = False,
    confinement: Confinement | None = None,
) -> Libraries:
    """Installs what the plugin in `folder` lacks into its own environment under `environments`.

    `report` gets progress lines, and only while something is being installed. A library that
    the plugin loads without is skipped if it cannot be had, and tried again after an hour, or
    at once with `retry`. Any other failure raises HostError and leaves nothing behind.
    A library with no wheel is built within `confinement`, and without that is not built.
    """
    try:
        return await _prepare(
            plugin_id, folder, environments / plugin_id, report, retry, confinement
        )
    except OSError as error:
        message = f"{plugin_id}: its libraries could not be prepared: {error}"
        raise HostError(Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING, message) from error


def discard_environments(plugin_id: str, environments: Path, *, keep: int = 0) -> None:
    """Deletes the plugin's environments, but for the `keep` that were last asked for."""
    found = sorted((environments / plugin_id).glob("*"), key=lambda each: each.stat().st_mtime_ns)
    for environment in found[::-1][keep:]:
        # Renamed first, so that one that is deleted in part is never taken for a whole one.
        with suppress(OSError), scratch_folder(environments) as trash:
            environment.rename(trash / "environment")


async def _prepare(
    plugin_id: str,
    folder: Path,
    home: Path,
    report: Callable[[str], None],
    retry: bool,
    confinement: Confinement | None,
) -> Libraries:
    vendor = (folder / "vendor",) if (folder / "vendor").is_dir() else ()
    declared = declared_requirements(folder)
    modules = await asyncio.to_thread(shipped_imports, folder)
    if declared or modules:
        # Importing `packaging` takes longer than starting a plugin does.
        from nekohost.host.libraries import environment

        shortfall = await asyncio.to_thread(
            environment.find_shortfall, plugin_id, folder, home.absolute(), declared, modules
        )
        if shortfall:
            found = await environment.environment_for(shortfall, report, confinement, retry=retry)
            os.utime(found)
            site_packages = environment.place_in(found, "purelib")
            python, unmet = environment.python_of(found), shortfall.unmet_by(found)
            return Libraries(python, (*vendor, site_packages), is_incomplete=bool(unmet))
    return Libraries(Path(sys.executable), vendor)
