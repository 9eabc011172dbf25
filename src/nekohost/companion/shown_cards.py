"""Plugins' cards and views, as the chat shows them and keeps them for the next start."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, json, structs

from nekohost.companion.events import CardEvent
from nekohost.companion.feed import Feed
from nekohost.companion.inbox import Inbox
from nekohost.companion.saved_rows import SavedRows
from nekohost.companion.transcript import Item, text_part
from nekohost.host import Host
from nekohost.host.bus.pushes import fill_names
from nekohost.host.services.cards import Card
from nekohost.support.errors import HostError
from nekohost.wire.values import to_json

UPDATE_DELAY_SECONDS = 0.1
"""Of a flood of updates, only the last in this time is shown and saved."""


class ShownCard(Struct, frozen=True):
    card: Card
    item: Item | None
    """Its place in the chat, which has the summary also once the card is gone. A view has none."""
    images: dict[str, str]
    """For the id of each uploaded image that it names, the address of the chat's lasting copy."""


class ShownCards:
    def __init__(self, host: Host, feed: Feed, inbox: Inbox) -> None:
        self._host = host
        self._cards = host.services.cards
        self._feed = feed
        self._inbox = inbox
        self._shown: dict[str, ShownCard] = {}
        self._changed: dict[str, Card] = {}
        self._rows = SavedRows(feed.transcript.file, "cards", lambda: self._shown, to_json)

    @contextmanager
    def following(self) -> Iterator[None]:
        """Give the host the saved cards, and then show each change."""
        for body in self._rows.load():
            shown = json.decode(body, type=ShownCard)
            self._shown[shown.card.id] = shown
            self._cards.keep(shown.card)
        with self._cards.changed.connected(self._on_change):
            yield

    def events(self) -> list[CardEvent]:
        """What a new viewer is told."""
        return [self._event(shown.card) for shown in self._shown.values()]

    def images_of(self, card: Card) -> dict[str, str]:
        self._show_changes()
        return self._shown[card.id].images if card.id in self._shown else {}

    def clear(self) -> None:
        for card in self._cards:
            self._cards.close(card.plugin_id, card.id)

    def save(self) -> None:
        """At once. Otherwise a change is saved a moment later."""
        self._show_changes()
        self._rows.save()

    def _on_change(self, card: Card) -> None:
        if card.id not in self._shown:  # At once, so that it keeps its place among the pushes.
            self._show(card)
            return
        if not self._changed:
            asyncio.get_running_loop().call_later(UPDATE_DELAY_SECONDS, self._show_changes)
        self._changed[card.id] = card

    def _show_changes(self) -> None:
        changed, self._changed = self._changed, {}
        for card in changed.values():
            self._show(card)

    def _show(self, card: Card) -> None:
        event, before = self._event(card), self._shown.get(card.id)
        if event.is_gone and before is None:
            return
        try:
            item = None if card.is_view else self._write_item(event, before)
            images = {} if event.is_gone else self._keep_images(card, before)
            self._shown[card.id] = ShownCard(card, item, images)
        except HostError as error:
            self._host.plugins.warn(card.plugin_id, error.message)
        if event.is_gone:
            del self._shown[card.id]
        elif before is None:
            self._inbox.add("push", event.summary, card.plugin_id)
        self._feed.events.emit(event)
        self._rows.save_soon()

    def _write_item(self, event: CardEvent, before: ShownCard | None) -> Item:
        parts = [text_part(event.summary)]
        if before is None or before.item is None:
            self._feed.add(item := Item("push", parts, plugin_id=event.plugin_id, card_id=event.id))
            return item
        item = structs.replace(before.item, parts=parts)
        if item != before.item:
            self._feed.transcript.update(item)
        return item

    def _keep_images(self, card: Card, before: ShownCard | None) -> dict[str, str]:
        images = {}
        for id in self._host.media.ids_in(card.html + card.css):
            if before and id in before.images:
                images[id] = before.images[id]
            elif jpeg := self._host.media.get(id):
                images[id] = self._feed.transcript.add_media(jpeg, "image/jpeg", is_pushed=True)
        return images

    def _event(self, card: Card) -> CardEvent:
        summary = fill_names(card.summary, self._host.conversation.names)
        is_gone = self._cards.get(card.plugin_id, card.id) is None
        return CardEvent(
            card.id, card.plugin_id, card.is_view, card.title, summary, card.revision, is_gone
        )
