"""What a plugin asks for, and which folders of installed libraries already supply it."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib.metadata import Distribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from nekohost.host.libraries.shipped import SHIPPED
from nekohost.support.errors import Code, HostError

_THE_HOST_ITSELF = {"n-e-k-o", "nekohost"}

Installed = dict[str, Path]
"""The `.dist-info` folder of each library, by its normalised name."""


def parse_requirements(declared: Iterable[str], folder: Path) -> list[Requirement]:
    """The declared requirements that name a library, on whichever platform."""
    requirements = []
    for text in declared:
        try:
            requirements.append(Requirement(text))
        except InvalidRequirement as error:
            raise HostError(
                Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING,
                f"{folder / 'pyproject.toml'}: {text!r} in [project] dependencies is not a "
                f'requirement such as "httpx>=0.28": {str(error).splitlines()[0]}',
            ) from None
    return [each for each in requirements if name_of(each) not in _THE_HOST_ITSELF]


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def applies(requirement: Requirement, extras: Iterable[str] = ()) -> bool:
    """Whether its marker selects this platform and Python."""
    marker = requirement.marker
    return marker is None or any(marker.evaluate({"extra": extra}) for extra in ("", *extras))


def host_folders() -> list[Path]:
    """Where the host's own libraries are installed."""
    folders = map(Path, dict.fromkeys(sys.path))
    return [folder for folder in folders if folder.name in ("site-packages", "dist-packages")]


def installed_in(*folders: Path) -> Installed:
    """The libraries in `folders`. As on `sys.path`, the first to have one wins."""
    installed: Installed = {}
    for folder in filter(Path.is_dir, reversed(folders)):
        installed |= _list_libraries(folder, folder.stat().st_mtime_ns)
    return installed


def version_of(dist_info: Path) -> str:
    return dist_info.stem.rpartition("-")[2]


def accepts(requirement: Requirement, dist_info: Path) -> bool:
    try:
        return requirement.specifier.contains(Version(version_of(dist_info)), prereleases=True)
    except InvalidVersion:
        return not requirement.specifier


def is_met(requirement: Requirement, installed: Installed, vendored: Installed) -> bool:
    """Whether the library and all that it requires are there. What is vendored is trusted."""
    pending, seen = [requirement], {requirement}
    while pending:
        current = pending.pop()
        if name_of(current) in vendored:
            continue
        dist_info = installed.get(name_of(current))
        if dist_info is None or not accepts(current, dist_info):
            return False
        further = _requirements_of(dist_info, frozenset(current.extras)) - seen
        seen |= further
        pending += further
    return True


def undeclared(
    modules: Iterable[str], declared: Sequence[Requirement], vendor: Path
) -> dict[str, Requirement]:
    """The requirement of each module of `SHIPPED` that is neither declared nor in `vendor`."""
    covered = {*map(name_of, declared), *installed_in(vendor)}
    found = {}
    for module in sorted(modules):
        requirement, place = Requirement(SHIPPED[module]), vendor.joinpath(*module.split("."))
        copied = place.is_dir() or place.with_suffix(".py").is_file()
        if name_of(requirement) not in covered and not copied:
            found[module] = requirement
    return found


@lru_cache(maxsize=256)
def _list_libraries(folder: Path, _modified: int) -> Installed:
    return {
        canonicalize_name(path.stem.rpartition("-")[0]): path for path in folder.glob("*.dist-info")
    }


@lru_cache(maxsize=2048)
def _requirements_of(dist_info: Path, extras: frozenset[str]) -> frozenset[Requirement]:
    found = set()
    if not (dist_info / "METADATA").is_file():  # A pipe would never answer.
        return frozenset()
    for text in Distribution.at(dist_info).requires or ():
        try:
            found.add(Requirement(text))
        except InvalidRequirement:  # Old libraries have such lines, and uv has seen to them.
            continue
    return frozenset(each for each in found if applies(each, extras))
