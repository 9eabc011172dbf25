"""Finds or builds the virtual environment that holds what a plugin lacks.

An environment is built in a scratch folder, renamed into place and never changed again. Its name
starts with a digest of what was asked for, so each version of a plugin finds its own.
"""

import asyncio
import hashlib
import secrets
import sys
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from nekohost.host.confinement.policies import Confinement
from nekohost.host.libraries import needs
from nekohost.host.libraries.building import build_limits, needs_building
from nekohost.host.libraries.imports import imports_at_load
from nekohost.host.libraries.installer import InstallerError, Limits, beyond_the_host, run_uv
from nekohost.host.libraries.shipped import shipped_module
from nekohost.host.manifest import read_manifest
from nekohost.support.atomic_write import rename
from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import delete_tree
from nekohost.support.phrases import phrased
from nekohost.support.scratch import scratch_folder

_RETRY_AFTER_SECONDS = 3600
_LAST_TRIED = "last-tried"


def place_in(environment: Path, place: str) -> Path:
    """The environment's `scripts` or `purelib` folder."""
    roots = {"base": str(environment), "platbase": str(environment)}
    return Path(sysconfig.get_path(place, "venv", vars=roots))


def python_of(environment: Path) -> Path:
    return place_in(environment, "scripts") / f"python{sysconfig.get_config_var('EXE')}"


@dataclass(frozen=True)
class Shortfall:
    """What a plugin needs beyond its `vendor/` and the host."""

    plugin_id: str
    folder: Path
    home: Path
    """The folder of this plugin's environments."""
    declared: list[Requirement]
    imported: dict[str, Requirement]
    """By module. The plugin may well run without some of these."""
    vendored: needs.Installed

    @property
    def wanted(self) -> list[Requirement]:
        return list(dict.fromkeys([*self.declared, *self.imported.values()]))

    @property
    def digest(self) -> str:
        asked = [sys.executable, sys.version, sorted(map(str, self.wanted)), sorted(self.vendored)]
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:12]

    def unmet_by(self, environment: Path) -> list[Requirement]:
        installed = needs.installed_in(place_in(environment, "purelib"), *needs.host_folders())
        return [each for each in self.wanted if not needs.is_met(each, installed, self.vendored)]

    def best_environment(self) -> Path | None:
        built = [each for each in self.home.glob(f"{self.digest}-*") if python_of(each).exists()]
        return min(sorted(built), key=lambda each: len(self.unmet_by(each)), default=None)

    def essential(self) -> list[Requirement]:
        """What the plugin cannot load without. This parses its source, so it is asked last."""
        entry_module = read_manifest(self.folder).plugin.entry.partition(":")[0]
        at_load = imports_at_load(self.folder, entry_module)
        modules = {shipped_module(found.name) for _, found in at_load}
        return [*self.declared, *(each for name, each in self.imported.items() if name in modules)]


def find_shortfall(
    plugin_id: str, folder: Path, home: Path, declared: list[str], modules: set[str]
) -> Shortfall | None:
    """None if `vendor/` and the host supply everything."""
    vendored = needs.installed_in(folder / "vendor")
    host = needs.installed_in(*needs.host_folders())
    requirements = list(filter(needs.applies, needs.parse_requirements(declared, folder)))
    for requirement in requirements:
        _refuse_what_cannot_work(plugin_id, requirement, vendored)
    imported = {
        module: requirement
        for module, requirement in needs.undeclared(
            modules, requirements, folder / "vendor"
        ).items()
        if needs.applies(requirement) and needs.name_of(requirement) not in host
    }
    if not imported and all(needs.is_met(each, host, vendored) for each in requirements):
        return None
    # Those that the host meets stay in the list, so that no other library replaces them.
    unvendored = [each for each in requirements if needs.name_of(each) not in vendored]
    return Shortfall(plugin_id, folder, home, unvendored, imported, vendored)


async def environment_for(
    shortfall: Shortfall,
    report: Callable[[str], None],
    confinement: Confinement | None,
    *,
    retry: bool,
) -> Path:
    """An environment with all that is essential, and as much of the rest as can be had."""
    existing = await asyncio.to_thread(shortfall.best_environment)
    unmet = shortfall.unmet_by(existing) if existing else shortfall.wanted
    if existing and (not unmet or (not retry and _tried_lately(existing, unmet))):
        return existing
    progress = f"Installing libraries for {shortfall.plugin_id}: {_names(unmet)}"
    report(phrased(progress, "installing_libraries", libraries=_names(unmet)))
    essential = await asyncio.to_thread(shortfall.essential)
    usable = existing if set(unmet).isdisjoint(essential) else None
    with scratch_folder(shortfall.home.parent) as scratch:
        environment = scratch / "environment"
        try:
            await _fill(environment, shortfall, essential, report, confinement)
        except InstallerError as error:
            if usable is None:
                message = f"{shortfall.plugin_id}: its libraries could not be installed.\n{error}"
                raise HostError(Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING, message) from None
            report(f"Going without {_names(unmet)}.\n{error}")
        else:
            if usable is None or len(shortfall.unmet_by(environment)) < len(unmet):
                shortfall.home.mkdir(exist_ok=True)
                name = f"{shortfall.digest}-{secrets.token_hex(3)}"
                usable = shortfall.home / name
                await asyncio.to_thread(rename, environment, usable)
    (usable / _LAST_TRIED).unlink(missing_ok=True)  # A build script could have left a link.
    (usable / _LAST_TRIED).write_text(_listed(shortfall.unmet_by(usable)), encoding="utf-8")
    return usable


async def _create(environment: Path) -> None:
    await asyncio.to_thread(delete_tree, environment)
    await run_uv("venv", "--no-project", "--relocatable", "--python", sys.executable, environment)
    # addsitedir, unlike a plain path, also follows the .pth files of an editable install.
    behind = [*needs.host_folders(), Path(__file__).parents[3]]
    lines = "".join(f"import site; site.addsitedir({str(each)!a})\n" for each in behind)
    (place_in(environment, "purelib") / "~host.pth").write_text(lines, encoding="ascii")


async def _fill(
    environment: Path,
    shortfall: Shortfall,
    essential: list[Requirement],
    report: Callable[[str], None],
    confinement: Confinement | None,
) -> None:
    async def install(requirements: list[Requirement]) -> None:
        # uv runs an environment's Python, so it must not find one that a library has touched.
        await _create(environment)
        try:
            await install_with(requirements, "--no-build")
        except InstallerError as error:
            if not (confinement and needs_building(error)):
                raise
            await _create(environment)
            with build_limits(confinement, environment) as limits:
                await install_with(requirements, limits=limits)

    async def install_with(
        requirements: list[Requirement], *options: str, limits: Limits | None = None
    ) -> None:
        planned = (
            await beyond_the_host(requirements, *options, limits=limits) if requirements else {}
        )
        if pins := [pin for name, pin in planned.items() if name not in shortfall.vendored]:
            target = ("--no-deps", "--no-compile-bytecode", "--python", str(python_of(environment)))
            command = ("pip", "install", *options, *target, "--", *pins)
            await run_uv(*command, report=report, limits=limits)

    optional = [each for each in shortfall.wanted if each not in essential]
    try:
        await install(shortfall.wanted)
    except InstallerError as error:
        if not optional or (essential and not error.about_a_library):
            raise
        if not error.about_a_library:  # Asking for each in turn would only wait again.
            report(f"Going without {_names(optional)}.\n{error}")
            return
    else:
        return
    accepted = list(essential)
    await install(accepted)
    for requirement in optional:
        try:
            await install([*accepted, requirement])
            accepted.append(requirement)
        except InstallerError as error:
            report(f"Going without {requirement.name}.\n{error}")
    if optional[-1] not in accepted:
        await install(accepted)


def _refuse_what_cannot_work(
    plugin_id: str, requirement: Requirement, vendored: needs.Installed
) -> None:
    copy = vendored.get(needs.name_of(requirement))
    if copy and not needs.accepts(requirement, copy):
        problem = f"its vendor folder holds version {needs.version_of(copy)}"
    elif not copy and requirement.url and not requirement.url.partition("#")[0].endswith(".whl"):
        problem = "that is not a wheel, and building it would run its code"
    else:
        return
    raise HostError(
        Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING,
        f"{plugin_id} requires {requirement}, but {problem}. "
        "Run `neko-plugin sync` in the plugin's folder.",
    )


def _tried_lately(environment: Path, unmet: list[Requirement]) -> bool:
    """Whether these same libraries were given up on so recently that a start need not wait."""
    note = environment / _LAST_TRIED
    return (
        note.exists()
        and note.read_text(encoding="utf-8") == _listed(unmet)
        and time.time() - note.stat().st_mtime < _RETRY_AFTER_SECONDS
    )


def _listed(requirements: list[Requirement]) -> str:
    return "\n".join(map(str, requirements))


def _names(requirements: list[Requirement]) -> str:
    return ", ".join(each.name for each in requirements)
