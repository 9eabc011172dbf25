"""The pushes and cards that N.E.K.O has yet to confirm. They outlast a restart of the host."""

import secrets
from collections import deque
from collections.abc import Callable, Mapping

from msgspec import Raw, Struct

from nekohost.bridge.protocol import Delivery, SentCard, SentPush
from nekohost.host.bus.pushes import Push
from nekohost.support.sizes import MIB
from nekohost.wire.values import to_json

MAX_HELD = 10_000
MAX_HELD_BYTES = 32 * MIB
MAX_BATCH = 100
MAX_BATCH_BYTES = 2 * MIB


class Held(Struct):
    series: str
    number: int
    encoded: bytes
    """The `Delivery`, as JSON."""
    push: Push | None
    """What the companion gets if N.E.K.O never takes it."""
    card_id: str | None


class Outbox:
    """It has no I/O. When it is full, the oldest is given back."""

    def __init__(self, give_back: Callable[[Push], object]) -> None:
        self.held: deque[Held] = deque()
        self._give_back = give_back
        self._series, self._number, self._bytes = secrets.token_hex(8), 0, 0
        self._unsent_cards: dict[str, Held] = {}
        self._changed: list[Held] = []

    def restore(self, held: list[Held]) -> None:
        self.held.extend(held)
        self._bytes += sum(len(each.encoded) for each in held)

    def take_changed(self) -> list[Held]:
        """Those that were added or updated since it was last called."""
        changed, self._changed = self._changed, []
        return changed

    def add_push(self, sent: SentPush, original: Push | None) -> None:
        self._number += 1
        encoded = to_json(Delivery(self._series, self._number, push=sent))
        self._add(Held(self._series, self._number, encoded, original, None))

    def add_card(self, card: SentCard) -> None:
        """Of changes that come quicker than N.E.K.O takes them, only the last is sent."""
        if held := self._unsent_cards.get(card.id):
            self._bytes -= len(held.encoded)
            held.encoded = to_json(Delivery(held.series, held.number, card=card))
            self._bytes += len(held.encoded)
            self._changed.append(held)
            return
        self._number += 1
        encoded = to_json(Delivery(self._series, self._number, card=card))
        held = Held(self._series, self._number, encoded, None, card.id)
        self._unsent_cards[card.id] = held
        self._add(held)

    def batch(self) -> list[Raw]:
        """The oldest. They stay until they are confirmed."""
        batch: list[Raw] = []
        size = 0
        for held in self.held:
            if len(batch) == MAX_BATCH or size > MAX_BATCH_BYTES:
                break
            batch.append(Raw(held.encoded))
            size += len(held.encoded)
            self._note_sent(held)
        return batch

    def confirm(self, delivered: Mapping[str, int]) -> bool:
        """Returns whether that is news."""
        count = len(self.held)
        while self.held and self.held[0].number <= delivered.get(self.held[0].series, 0):
            self._pop()
        return len(self.held) < count

    def give_all_back(self) -> None:
        while self.held:
            self._give_oldest_back()

    def _add(self, held: Held) -> None:
        self.held.append(held)
        self._changed.append(held)
        self._bytes += len(held.encoded)
        while len(self.held) > MAX_HELD or self._bytes > MAX_HELD_BYTES:
            self._give_oldest_back()

    def _give_oldest_back(self) -> None:
        if push := self._pop().push:
            self._give_back(push)

    def _pop(self) -> Held:
        held = self.held.popleft()
        self._bytes -= len(held.encoded)
        self._note_sent(held)
        return held

    def _note_sent(self, held: Held) -> None:
        if held.card_id and self._unsent_cards.get(held.card_id) is held:
            del self._unsent_cards[held.card_id]
