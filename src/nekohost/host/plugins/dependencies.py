"""What plugins need of each other, and the order of starting that follows from it."""

import graphlib
import logging
from collections.abc import Iterable

from packaging.specifiers import InvalidSpecifier
from packaging.version import InvalidVersion

from nekohost.host.manifest import PLUGIN_ID, Dependency
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrase_of, phrased, with_phrase
from nekohost.wire.messages import ENTRY

logger = logging.getLogger(__name__)


def prerequisites(plugins: Iterable[Plugin]) -> dict[str, set[str]]:
    """For each plugin, the ones that start before it. A cycle is named, and broken by id."""
    by_id = {plugin.id: plugin for plugin in plugins}
    independent = {id for id, plugin in by_id.items() if not _dependencies(plugin)}
    graph = {
        id: {
            other
            for dependency in _dependencies(plugin)
            if dependency.conflicts is not True
            for other in _named_by(dependency) or independent
            if other in by_id and other != id
        }
        for id, plugin in by_id.items()
    }
    while True:
        try:
            graphlib.TopologicalSorter({id: sorted(graph[id]) for id in sorted(graph)}).prepare()
            return graph
        except graphlib.CycleError as error:
            cycle: list[str] = error.args[1]
        first = min(cycle)
        graph[first] -= set(cycle)
        warning = f"These plugins depend on each other: {' -> '.join(cycle)}. {first} starts first."
        logger.warning(warning)
        for id in set(cycle):
            by_id[id].log.note("WARNING", warning)


async def await_dependencies(plugin: Plugin, catalog: Catalog) -> None:
    """Wait for those that are starting. Then raise `HostError` with every need that is not met."""
    if _dependencies(plugin):
        for needed in prerequisites(catalog)[plugin.id]:
            await catalog[needed].settled()
    listed = plugin.manifest.plugin.dependencies if plugin.manifest else []
    libraries = [item for item in listed if not catalog.get(item) and _is_library(item)]
    plugin.warnings += [
        phrased(
            f"plugin.dependencies lists {item!r}, which is no plugin's id. "
            "Python libraries belong in pyproject.toml.",
            "library_as_plugin",
            name=item,
        )
        for item in libraries
    ]
    needs = [each for each in _dependencies(plugin) if each.id not in libraries]
    if unmet := [reason for each in needs if (reason := _unmet(each, plugin, catalog))]:
        message = f"Plugin '{plugin.id}' cannot start: {'; '.join(unmet)}."
        message = with_phrase(message, phrase_of(unmet[0]) if len(unmet) == 1 else None)
        raise HostError(Code.PLUGIN_DEPENDENCY_CHECK_FAILED, message)


def _is_library(item: str) -> bool:
    """Older manifests list pip requirements, and a bare name looks just like a plugin's id."""
    # Slow to import, and needed only when a plugin is missing.
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    from nekohost.host.libraries.needs import host_folders, installed_in, name_of
    from nekohost.host.libraries.shipped import SHIPPED

    shipped = (name_of(Requirement(requirement)) for requirement in SHIPPED.values())
    known = {*shipped, *installed_in(*host_folders())}
    return not PLUGIN_ID.fullmatch(item) or canonicalize_name(item) in known


def _dependencies(plugin: Plugin) -> list[Dependency]:
    if plugin.manifest is None:
        return []
    table = plugin.manifest.plugin
    plain = [Dependency(id=item) for item in table.dependencies if PLUGIN_ID.fullmatch(item)]
    return plain + [each for each in table.dependency if _named_by(each) or _handler(each)]


def _handler(dependency: Dependency) -> tuple[list[str], tuple[str, str]] | None:
    """The handler that is needed, if one is, and the plugin that must have it, if one is named."""
    if dependency.providers:
        return None
    if dependency.entry:
        *owner, id = dependency.entry.split(":", 1)
        return owner, (ENTRY, id)
    if dependency.custom_event and ":" in dependency.custom_event:
        *owner, event_type, id = dependency.custom_event.split(":", 2)
        return owner, (event_type, id)
    return None


def _named_by(dependency: Dependency) -> list[str]:
    """The plugins that could satisfy it. Empty if any could."""
    if handler := _handler(dependency):
        return handler[0]
    return dependency.providers or ([dependency.id] if dependency.id else [])


def _unmet(dependency: Dependency, plugin: Plugin, catalog: Catalog) -> str | None:
    named, handler = _named_by(dependency), _handler(dependency)
    candidates = [catalog.get(id) for id in named] if named else list(catalog)
    present = [
        (other.id, other.manifest.plugin.version)
        for other in candidates
        if other and other.enabled and other.manifest
        if handler is None or handler[1] in other.report.handlers
    ]
    wanted = dependency.entry or dependency.custom_event if handler else " or ".join(named)
    if dependency.conflicts is True:
        return f"it conflicts with {wanted}, so disable one of the two" if present else None
    if not present:
        reason = f"it needs {wanted}, which is missing or disabled"
        return phrased(reason, "needs_plugin", needed=wanted)
    try:
        refusals = [(id, version, dependency.refusal(version)) for id, version in present]
    except (InvalidSpecifier, InvalidVersion) as error:
        plugin.warnings.append(f"The version of {wanted} is not checked: {error}.")
        return None
    if all(refusal for _, _, refusal in refusals):
        return "; ".join(f"{id} is at {version}, but {why}" for id, version, why in refusals)
    return None
