"""Shows a reply in the chat as it streams."""

from typing import Literal

from nekohost.companion.feed import Feed
from nekohost.companion.transcript import Item, text_part


class StreamedItem:
    """It appears with its first word."""

    def __init__(self, feed: Feed, kind: Literal["assistant", "reasoning"]) -> None:
        self._feed = feed
        self._kind = kind
        self._item: Item | None = None

    def extend(self, text: str) -> None:
        if self._item and self._kind == "reasoning":  # Viewers take every delta for speech.
            self._item.parts = [text_part(self._item.text + text)]
        elif self._item:
            self._feed.extend(self._item, text)
        elif text.strip():
            item = Item(self._kind, [text_part(text)], status="running")
            self._feed.add(item)
            self._item = item

    def finish(self, *, is_whole: bool) -> None:
        """More text would begin another item."""
        item, self._item = self._item, None
        if item:
            item.status = "done" if is_whole else "stopped"
            self._feed.finish(item)
