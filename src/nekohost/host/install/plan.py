"""What installing a package would do, worked out before anything is changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from packaging.version import InvalidVersion, Version

from nekohost.host.install.takeover import names_plugin, other_publisher
from nekohost.host.install.versions import Versions, version_in
from nekohost.host.libraries.declared import declared_requirements, has_unread_requirements
from nekohost.host.libraries.internals import lacking_uses
from nekohost.host.libraries.needs import parse_requirements
from nekohost.host.manifest import Manifest
from nekohost.host.packages.origin import Origin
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
    takes_over: bool
    """It replaces a plugin from elsewhere, which its source does not name. That takes consent."""
    warnings: list[str]
    phrases: dict[str, Phrase]
    """Of `reason` and `warnings`."""

    @property
    def granted(self) -> frozenset[Right]:
        return _rights_in(self.rights)

    @property
    def added(self) -> frozenset[Right]:
        return _rights_in(self.new_rights)


@dataclass(frozen=True)
class InstallPlan:
    package_type: Kind
    package_id: str
    payload_hash_verified: bool | None
    plugins: list[PlannedInstall]
    origin: Origin | None

    def refuse_if_blocked(self) -> None:
        if reasons := [each.reason for each in self.plugins if each.reason]:
            raise HostError(Code.CONFLICT, "\n".join(reasons))

    def refuse_without_consent(self) -> None:
        """The error's `details` is the package's SHA-256, to which consent can then be held."""
        sha256 = self.origin.sha256 if self.origin else None
        for each in self.plugins:
            if each.takes_over or each.new_rights:
                message = _question(each, self.origin)
                raise HostError(Code.PLUGIN_UPGRADE_NEEDS_RIGHTS, message, sha256)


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
        action = _compare(current, plugin.version) if plugin.id in installed else "install"
        reason = reason or _unwanted_change(package, manifest, action)
        old, is_upgrade = grants.of(plugin.id), plugin.id in installed
        origin, old_origin = package.origin, Versions(layout, plugin.id).origin
        moved = other_publisher(plugin.id, old_origin, origin) if is_upgrade else None
        warnings = [*filter(None, [moved]), *_warnings(manifest)]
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
                takes_over=bool(moved and origin and not names_plugin(origin, plugin.id)),
                warnings=warnings,
                phrases=phrases_of([reason, *warnings]),
            )
        )
        taken[plugin.id] = layout.installed / plugin.id
    return InstallPlan(package.kind, package.id, package.verified, steps, package.origin)


def _rights_in(views: list[RightView]) -> frozenset[Right]:
    return frozenset(Right(each.kind, each.target) for each in views)


def _question(step: PlannedInstall, origin: Origin | None) -> str:
    wishes = "; ".join(f"{new.description} ({new.right})" for new in step.new_rights)
    if step.takes_over and origin:
        return (
            f"{origin.source} has the id {step.plugin_id}, which an installed plugin from elsewhere "
            "has too. It would replace that one, and get its settings, data and rights"
            f"{f', and these: {wishes}' if wishes else ''}. Nothing has changed. If it is the same "
            "plugin, accept that with --yes."
        )
    return (
        f"{step.plugin_id} {step.version} wants rights that the installed version does not have: "
        f"{wishes}. Nothing has changed. Accept them with --yes, or first decide on each with "
        "`nekohost allow` or `deny`."
    )


def _unwanted_change(package: Package, manifest: Manifest, action: Action) -> str | None:
    id, version = manifest.id, manifest.plugin.version
    if not package.is_update:
        is_refused = package.kind == "bundle" and action != "install"
        reason = f"{id} is installed, and a bundle never replaces. Uninstall it first."
        return reason if is_refused else None
    if action == "install":
        return f"{id} was uninstalled while its update was being fetched."
    if action == "downgrade":
        return f"The update of {id} is refused: {version} is older than the installed version."
    return None


def _warnings(manifest: Manifest) -> Iterator[str]:
    yield from manifest.warnings
    if has_unread_requirements(manifest.folder):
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
