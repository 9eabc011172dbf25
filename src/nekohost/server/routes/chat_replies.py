"""The replies and events of the chat's routes."""

from msgspec import Struct, defstruct

from nekohost.companion.settings import Settings
from nekohost.companion.transcript import Item
from nekohost.wire.messages import Table


class ChatReply(Struct):
    reply: str


class ChatState(Struct):
    character: str
    model: str | None
    busy: bool


class ChatPage(Struct):
    items: list[Item]
    has_earlier: bool


ChatSettings = defstruct(
    "ChatSettings",
    [
        ("has_key", bool),
        ("locked", dict[str, str]),
        *(field for field in Settings.__annotations__.items() if field[0] != "key"),
    ],
)


class HistoryEvent(Struct, tag="history", omit_defaults=True):
    """The latest items, in place of all before. `problem` is why they cannot be read."""

    items: list[Item]
    has_earlier: bool | None = None
    problem: str | None = None


class StateEvent(ChatState, tag="state"):
    pass


class ItemEvent(Struct, tag="item"):
    """An item is new, or has changed."""

    item: Item


class DeltaEvent(Struct, tag="delta"):
    """More text for a running item."""

    id: int
    text: str


CHAT_EVENTS: tuple[type[Struct], ...] = (HistoryEvent, StateEvent, ItemEvent, DeltaEvent)
_BY_TAG = {each.__struct_config__.tag: each for each in CHAT_EVENTS}


def chat_event(news: Table) -> Struct:
    """An event of the companion's feed, as its type."""
    return _BY_TAG[news["type"]](**{name: it for name, it in news.items() if name != "type"})
