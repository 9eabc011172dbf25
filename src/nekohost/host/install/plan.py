"""What installing a package would do, worked out before anything is changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from packaging.version import InvalidVersion, Version

from nekohost.host.install.versions import version_in
from nekohost.host.libraries.declared import declared_requirements
from nekohost.host.libraries.internals import lacking_uses
from nekohost.host.libraries.needs import parse_requirements
from nekohost.host.manifest import Manifest
from nekohost.host.packages.source import Kind, Package
from nekohost.host.plugins.default_rights import default_rights
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.rights_views import RightView, describe_rights, not_granted
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout, storage_key
from nekohost.support.phrases import Phrase, phrased, phrases_of
from nekohost.wire.messages import Text
from nekohost.wire.rights import Right, Rights

Action = Literal["install", "upgrade", "reinstall", "downgrade", "blocked"]


@dataclass(frozen=True)
class PlannedInstall:
    plugin_id: str
    name: Text
    description: Text
    version: str
    current_version: str | None
    action: Action
    reason: str | None
    """Why it is blocked, and what to do."""
    libraries: list[str]
    """Those that it declares."""
    rights: list[RightView]
    """What it will have."""
    new_rights: list[RightView]
    """Those of `rights` that the installed version lacks. An upgrade waits for consent to them."""
    may_ask_for: list[RightView]
    warnings: list[str]
    phrases: dict[str, Phrase]
    """Of `reason` and `warnings`."""

    @property
    def granted(self) -> frozenset[Right]:
        return frozenset(Right(each.kind, each.target) for each in self.rights)


@dataclass(frozen=True)
class InstallPlan:
    package_type: Kind
    package_id: str
    payload_hash_verified: bool | None
    plugins: list[PlannedInstall]

    def refuse_if_blocked(self) -> None:
        if reasons := [each.reason for each in self.plugins if each.reason]:
            raise HostError(Code.CONFLICT, "\n".join(reasons))

    def refuse_new_rights(self) -> None:
        for each in (each for each in self.plugins if each.new_rights):
            wishes = "; ".join(f"{new.description} ({new.right})" for new in each.new_rights)
            message = (
                f"{each.plugin_id} {each.version} wants rights that the installed version does not "
                f"have: {wishes}. Nothing has changed. Accept them with `nekohost install --yes`, "
                "or first decide on each with `nekohost allow` or `deny`."
            )
            raise HostError(Code.PLUGIN_UPGRADE_NEEDS_RIGHTS, message)


def plan_install(
    package: Package,
    layout: Layout,
    installed: Mapping[str, Path],
    served: Mapping[str, Path],
    grants: Grants,
    locale: str | None,
) -> InstallPlan:
    """`served` is the folder of each plugin that a running host has from elsewhere."""
    taken = {**installed, **served}
    steps = []
    for manifest in package.plugins:
        plugin, folder = manifest.plugin, manifest.folder
        current = (version_in(installed[plugin.id]) or None) if plugin.id in installed else None
        reason = _obstacle(manifest, layout.installed / plugin.id, taken)
        if not reason and package.kind == "bundle" and plugin.id in installed:
            reason = f"{plugin.id} is installed, and a bundle never replaces. Uninstall it first."
        action = _compare(current, plugin.version) if plugin.id in installed else "install"
        warnings = list(_warnings(manifest))
        old, is_upgrade = grants.of(plugin.id), plugin.id in installed
        kept = Rights(old.granted if is_upgrade else frozenset())
        added = {right for right in default_rights(manifest) - old.denied if not kept.allows(right)}
        describe = partial(describe_rights, manifest=manifest, locale=locale)
        steps.append(
            PlannedInstall(
                plugin_id=plugin.id,
                name=plugin.name or plugin.id,
                description=plugin.description,
                version=plugin.version,
                current_version=current,
                action="blocked" if reason else action,
                reason=reason,
                libraries=list(map(str, parse_requirements(declared_requirements(folder), folder))),
                rights=describe(kept.granted | added),
                new_rights=describe(added if is_upgrade else ()),
                may_ask_for=describe(not_granted(manifest, kept.granted | added) - old.denied),
                warnings=warnings,
                phrases=phrases_of([reason, *warnings]),
            )
        )
        taken[plugin.id] = layout.installed / plugin.id
    return InstallPlan(package.kind, package.id, package.verified, steps)


def _warnings(manifest: Manifest) -> Iterator[str]:
    yield from manifest.warnings
    if (manifest.folder / "requirements.txt").exists():
        warning = "requirements.txt is not read. Libraries go in pyproject.toml."
        yield phrased(warning, "requirements_unread")
    if lacking := {use.name for use in lacking_uses(manifest.folder)}:
        names = ", ".join(sorted(lacking))
        warning = (
            f"Some features may not work. It uses parts of N.E.K.O that nekohost lacks: {names}"
        )
        yield phrased(warning, "internals_lacking", names=names)


def _obstacle(manifest: Manifest, target: Path, taken: Mapping[str, Path]) -> str | None:
    for other, folder in taken.items():
        if (other, folder) == (manifest.id, target):
            continue
        if other in manifest.plugin.previous_ids:
            return f"{manifest.id} used to be {other}, which is in {folder}. Remove that first."
        if storage_key(other) == storage_key(manifest.id) or folder == target:
            return phrased(
                f"{manifest.id} cannot go into {target}: the plugin {other} in {folder} would "
                "clash with it. Uninstall that one, or stop serving it, first.",
                "clashes",
                other=other,
                folder=folder,
            )
    return None


def _compare(current: str | None, offered: str) -> Action:
    try:
        old, new = Version(current or ""), Version(offered)
    except InvalidVersion:
        return "reinstall" if current == offered else "upgrade"
    return "reinstall" if old == new else "upgrade" if old < new else "downgrade"
