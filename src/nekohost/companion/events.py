"""What a viewer of the chat is told."""

from typing import TypeAlias

from msgspec import Struct

from nekohost.companion.transcript import Item


class ChatPage(Struct):
    items: list[Item]
    has_earlier: bool


class ChatState(Struct):
    character: str
    model: str | None
    busy: bool


class HistoryEvent(Struct, tag="history", omit_defaults=True):
    """The latest items, in place of all before. `problem` is why they cannot be read."""

    items: list[Item]
    has_earlier: bool | None = None
    problem: str | None = None
    problem_code: str | None = None


class StateEvent(ChatState, tag="state"):
    pass


class ItemEvent(Struct, tag="item"):
    """An item is new, or has changed."""

    item: Item


class DeltaEvent(Struct, tag="delta"):
    """More text for a running item."""

    id: int
    text: str


class CardEvent(Struct, tag="card"):
    """A plugin's card or view is there, has changed or is gone. Its markup is read apart."""

    id: str
    plugin_id: str
    is_view: bool
    title: str
    summary: str
    revision: int
    is_gone: bool


ChatEvent: TypeAlias = HistoryEvent | StateEvent | ItemEvent | DeltaEvent | CardEvent
