"""`Inbox`: what the user has not yet seen. It is the same in every tab, and outlasts a restart."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypeAlias

from msgspec import Struct, json, structs

from nekohost.companion.history_file import HistoryFile
from nekohost.companion.saved_rows import SavedRows
from nekohost.support.ids import new_id
from nekohost.support.phrases import Phrase, phrase_of
from nekohost.support.signals import Signal
from nekohost.wire.values import to_json

MAX_ITEMS = 100
MAX_CHARACTERS = 4000

InboxKind: TypeAlias = Literal["speech", "push", "hud", "refusal", "budget"]
"""The character's words, a push in the chat, a push to the HUD, or what a plugin lacks.

`web/manager/shell/notices.tsx` says how each kind is shown, and does not compile without it.
"""


class InboxItem(Struct, frozen=True, omit_defaults=True):
    id: str
    kind: InboxKind
    time: float
    text: str
    sender: str
    """A plugin's id. For speech, it is the character's name."""
    phrase: Phrase | None = None
    seen: bool = False


class Inbox:
    """When it is full, the oldest item of the busiest sender goes, so none can crowd out another."""

    def __init__(self, file: HistoryFile) -> None:
        self.items: dict[str, InboxItem] = {}
        """By id, oldest first."""
        self.changed: Signal[None] = Signal()
        self._counts: Counter[tuple[InboxKind, str]] = Counter()
        self._rows = SavedRows(file, "inbox", lambda: self.items, to_json)

    def add(self, kind: InboxKind, text: str, sender: str) -> InboxItem:
        """Text that was made with `phrased` is shown in the viewer's language."""
        item = InboxItem(
            new_id(), kind, time.time(), text[:MAX_CHARACTERS], sender, phrase_of(text)
        )
        self._keep(item)
        if len(self.items) > MAX_ITEMS:
            [(busiest, _)] = self._counts.most_common(1)
            self._remove(next(it for it in self.items.values() if (it.kind, it.sender) == busiest))
        self._announce()
        return item

    def mark_seen(self, ids: Iterable[str]) -> None:
        """They stay in the list. Here and in `dismiss`, an id that is gone is passed over."""
        for id in self.items.keys() & ids:
            self.items[id] = structs.replace(self.items[id], seen=True)
        self._announce()

    def dismiss(self, ids: Iterable[str]) -> None:
        for id in self.items.keys() & ids:
            self._remove(self.items[id])
        self._announce()

    def load(self) -> None:
        for body in self._rows.load():
            self._keep(json.decode(body, type=InboxItem))

    def save(self) -> None:
        """At once. Otherwise a change is saved a moment later."""
        self._rows.save()

    def _keep(self, item: InboxItem) -> None:
        self.items[item.id] = item
        self._counts[item.kind, item.sender] += 1

    def _remove(self, item: InboxItem) -> None:
        del self.items[item.id]
        self._counts[item.kind, item.sender] -= 1

    def _announce(self) -> None:
        self._rows.save_soon()
        self.changed.emit(None)
