"""A plugin's rights, as the user is shown them."""

from collections.abc import Iterable

from msgspec import Struct

from nekohost.host.manifest import Manifest, Permission
from nekohost.host.plugins.plugin import Plugin
from nekohost.wire.rights import PERMISSION_IDS, ConfinementLevel, Right, RightKind


class RightView(Struct):
    right: str
    """As `nekohost allow` takes it."""
    kind: RightKind
    target: str
    description: str
    """In English, to follow "It may"."""
    reason: str
    """The author's words, if the manifest has any for it."""
    hosts: list[str]
    """Where the author says that it connects. Nothing holds it to that."""


class RefusalView(Struct):
    right: RightView
    attempt: str
    """What follows "It tried to". These are the plugin's own words."""
    time: float
    was_denied: bool
    """The user has already said no to this right."""


class RightsView(Struct):
    plugin_id: str
    confinement: ConfinementLevel
    granted: list[RightView]
    denied: list[RightView]
    may_ask_for: list[RightView]
    """What its manifest names, and it does not have. A kind that needs a target has none yet."""
    refusals: list[RefusalView]


def rights_of(plugin: Plugin, locale: str | None = None) -> RightsView:
    manifest, rights = plugin.manifest, plugin.rights
    refusals = [
        RefusalView(describe_right(right, manifest, locale), *refusal, right in rights.denied)
        for right, refusal in plugin.refusals.items()
    ]
    return RightsView(
        plugin.id,
        plugin.confinement,
        describe_rights(rights.granted, manifest, locale),
        describe_rights(rights.denied, manifest, locale),
        describe_rights(not_granted(manifest, rights.granted) - rights.denied, manifest, locale),
        refusals,
    )


def not_granted(manifest: Manifest | None, granted: Iterable[Right]) -> set[Right]:
    kinds = {kind for id in _declared(manifest) if (kind := PERMISSION_IDS.get(id))}
    return set(map(Right, kinds - {right.kind for right in granted}))


def describe_rights(
    rights: Iterable[Right], manifest: Manifest | None, locale: str | None = None
) -> list[RightView]:
    in_order = sorted(rights, key=lambda right: (list(RightKind).index(right.kind), right.target))
    return [describe_right(right, manifest, locale) for right in in_order]


def describe_right(right: Right, manifest: Manifest | None, locale: str | None) -> RightView:
    own = [it for id, it in _declared(manifest).items() if PERMISSION_IDS.get(id) is right.kind]
    reasons = dict.fromkeys(filter(None, (each.reason_in(locale) for each in own)))
    hosts = [host for each in own for host in each.hosts]
    words = right.in_plain_words
    return RightView(str(right), right.kind, right.target, words, " ".join(reasons), hosts)


def _declared(manifest: Manifest | None) -> dict[str, Permission]:
    permissions = manifest and manifest.permissions
    return {**permissions.ask, **permissions.require} if permissions else {}
