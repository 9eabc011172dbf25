"""Plugins' cards and views as they now are, and what their buttons do."""

import secrets
from collections.abc import Iterator

from msgspec import Struct, structs

from nekohost.host.calls.callers import Caller, CallerKind
from nekohost.host.calls.calls import Calls
from nekohost.host.calls.panels import PanelAction, find_action, perform_action
from nekohost.host.calls.runs import Run
from nekohost.host.plugins.catalog import Catalog
from nekohost.host.plugins.plugin import Plugin
from nekohost.support.errors import Code, HostError
from nekohost.support.signals import Signal
from nekohost.support.sizes import KIB, MIB
from nekohost.wire.messages import CardAction, CardFields
from nekohost.wire.values import to_json

MAX_CARD_BYTES = 256 * KIB
MAX_CARDS_PER_PLUGIN = 200
MAX_BYTES_PER_PLUGIN = 4 * MIB
MAX_CHARACTERS = {"title": 200, "summary": 2000}


class Card(Struct, frozen=True):
    """A view is a card that stands beside the chat, and has a title."""

    id: str
    plugin_id: str
    is_view: bool
    title: str = ""
    html: str = ""
    css: str = ""
    summary: str = ""
    actions: dict[str, CardAction] = {}
    revision: int = 0
    actions_revision: int = 0
    """The revision at which `actions` last changed."""
    size: int = 0


class Cards:
    """A plugin has one view. When it has too many cards, its oldest goes."""

    def __init__(self, catalog: Catalog, calls: Calls) -> None:
        self.changed: Signal[Card] = Signal()
        """A card is new, has changed or is gone."""
        self._catalog = catalog
        self._calls = calls
        self._by_plugin: dict[str, dict[str, Card]] = {}
        self._pressed: set[tuple[str, str]] = set()

    def __iter__(self) -> Iterator[Card]:
        return iter([card for own in self._by_plugin.values() for card in own.values()])

    def get(self, plugin_id: str, card_id: str) -> Card | None:
        return self._by_plugin.get(plugin_id, {}).get(card_id)

    def require(self, plugin_id: str, card_id: str) -> Card:
        if card := self.get(plugin_id, card_id):
            return card
        raise HostError(Code.NOT_FOUND, f"That card of plugin '{plugin_id}' is gone.")

    def of(self, plugin_id: str) -> list[Card]:
        """Oldest first."""
        return list(self._by_plugin.get(plugin_id, {}).values())

    def create(self, plugin_id: str, fields: CardFields, *, is_view: bool) -> str:
        card = _revised(Card(secrets.token_hex(16), plugin_id, is_view), fields)
        for earlier in self.of(plugin_id):
            if is_view and earlier.is_view:
                self.close(plugin_id, earlier.id)
        self.keep(card)
        return card.id

    def update(self, plugin_id: str, card_id: str, fields: CardFields) -> None:
        if card := self.get(plugin_id, card_id):
            self.keep(_revised(card, fields))

    def keep(self, card: Card) -> None:
        own = self._by_plugin.setdefault(card.plugin_id, {})
        own[card.id] = card
        self.changed.emit(card)
        while (
            len(own) > MAX_CARDS_PER_PLUGIN
            or sum(each.size for each in own.values()) > MAX_BYTES_PER_PLUGIN
        ):
            others = (each for each in own.values() if not each.is_view and each is not card)
            self.close(card.plugin_id, next(others).id)

    def close(self, plugin_id: str, card_id: str) -> None:
        if card := self._by_plugin.get(plugin_id, {}).pop(card_id, None):
            self.changed.emit(card)

    def forget(self, plugin: Plugin) -> None:
        """Another plugin may take its id, and must not get its buttons."""
        for card in self.of(plugin.id):
            self.close(plugin.id, card.id)

    async def action_of(
        self, plugin_id: str, card_id: str, key: str, locale: str
    ) -> PanelAction | None:
        """What a button would run. If nothing, pressing it gives the reason."""
        action = self.require(plugin_id, card_id).actions.get(key)
        return await find_action(self._catalog[plugin_id], action.entry, locale) if action else None

    async def press(
        self, plugin_id: str, card_id: str, key: str, seen_revision: int | None = None
    ) -> Run:
        """Run a button's action. Raises `HostError` unless that returns.

        `seen_revision` is that of the card which the user had before them.
        """
        card = self.require(plugin_id, card_id)
        if seen_revision is not None and seen_revision < card.actions_revision:
            raise HostError(Code.CONFLICT, "The card has just changed. Look at it again.")
        if (action := card.actions.get(key)) is None:
            message = f"The card of plugin '{plugin_id}' has no {key[:200]!r} among its actions."
            raise HostError(Code.PLUGIN_UI_ACTION_NOT_FOUND, message)
        if (card_id, key) in self._pressed:
            raise HostError(Code.CONFLICT, "That button's action is still running.")
        context = {"card_id": card_id, "lanlan_name": self._calls.character}
        if card.is_view:
            context["view_id"] = card_id
        caller = Caller(CallerKind.PANEL, plugin_id, ("action:call",))
        plugin = self._catalog[plugin_id]
        self._pressed.add((card_id, key))
        try:
            args = dict(action.args)
            return await perform_action(self._calls, plugin, caller, action.entry, args, context)
        finally:
            self._pressed.remove((card_id, key))


def _revised(card: Card, fields: CardFields) -> Card:
    given = {name: value for name, value in structs.asdict(fields).items() if value is not None}
    for name, limit in MAX_CHARACTERS.items():
        if len(given.get(name, "")) > limit:
            raise HostError(Code.TOO_LARGE, f"A card's {name} may have {limit:,} characters.")
    revision = card.revision + 1
    if given.get("actions", card.actions) != card.actions:
        given["actions_revision"] = revision
    card = structs.replace(card, **given, revision=revision)
    if (size := len(to_json(card))) > MAX_CARD_BYTES:
        message = f"A card may take {MAX_CARD_BYTES:,} bytes, and this one takes {size:,}."
        raise HostError(Code.TOO_LARGE, f"{message} Give its images to ctx.images.upload.")
    return structs.replace(card, size=size)
