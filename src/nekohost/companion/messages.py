"""The conversation as the model has it, and how much of it goes into a request."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from nekohost.models.requests import STATE_FIELD
from nekohost.support.tokens import BYTES_PER_TOKEN, count_tokens
from nekohost.tools.pictures import Picture
from nekohost.wire.messages import Table
from nekohost.wire.values import to_json

PICTURE_TOKENS = 800
_MESSAGE_TOKENS = 12
_MIN_TOKENS = {"tool": 60, "user": 200, "assistant": 200}
_REQUEST_FIELDS = ("tool_calls", "tool_call_id", STATE_FIELD)


@dataclass
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    extra: Table = field(default_factory=dict)
    """Its other fields in a request, and what `Memory` notes on it, such as its `time`."""
    pictures: list[Picture] = field(default_factory=list)
    """These are never stored."""

    @property
    def tokens(self) -> int:
        rest = {key: value for key, value in self.extra.items() if key != STATE_FIELD}
        size = count_tokens(self.text) + count_tokens(to_json(rest).decode())
        if state := self.extra.get(STATE_FIELD):  # It has the text and the calls too.
            size = max(size, count_tokens(to_json(state).decode()))
        return _MESSAGE_TOKENS + size + PICTURE_TOKENS * len(self.pictures)


def shorten(text: str, tokens: int) -> str:
    if count_tokens(text) <= tokens:
        return text
    note = f"\n[Cut short. The whole has {len(text):,} characters.]"
    kept = max(0, tokens * BYTES_PER_TOKEN - len(note))
    return text.encode()[:kept].decode(errors="ignore") + note


def tokens_of(messages: Sequence[Message]) -> int:
    return sum(message.tokens for message in messages)


def fit_turn(turn: list[Message], tokens: int, *, is_past: bool) -> list[Message]:
    """A turn that is too long gives up the ends of tools' results, the oldest first.

    A past one then gives up its pictures, its reasoning and the ends of its words.
    """
    turn = _shortened(turn, tokens, ("tool",))
    if is_past and tokens_of(turn) > tokens:
        turn = _shortened(list(map(_text_only, turn)), tokens, ("user", "assistant"))
    return turn


def for_request(system: str, messages: Sequence[Message]) -> list[Table]:
    """Many chat templates insist that the user and the assistant take turns, so they do here."""
    paired: list[Message] = []
    for message in map(_with_time, messages):
        previous = paired[-1] if paired else None
        if previous and message.role == previous.role == "user":
            text, pictures = f"{previous.text}\n\n{message.text}", previous.pictures
            paired[-1] = Message("user", text, pictures=pictures + message.pictures)
        elif previous and (previous.role, message.role) == ("tool", "user"):
            paired += [Message("assistant", "…"), message]
        else:
            paired.append(message)
    return [{"role": "system", "content": system}, *map(_encode, paired)]


def _shortened(turn: list[Message], tokens: int, roles: tuple[str, ...]) -> list[Message]:
    excess = tokens_of(turn) - tokens
    shortened = []
    for message in turn:
        if excess > 0 and message.role in roles:
            allowed = max(_MIN_TOKENS[message.role], count_tokens(message.text) - excess)
            cut = replace(message, text=shorten(message.text, allowed))
            excess, message = excess - (message.tokens - cut.tokens), cut
        shortened.append(message)
    return shortened


def _text_only(message: Message) -> Message:
    note = "\n[Its images no longer fit, and are left out.]" if message.pictures else ""
    extra = {key: value for key, value in message.extra.items() if key != STATE_FIELD}
    return Message(message.role, message.text + note, extra)


def _with_time(message: Message) -> Message:
    time = message.extra.get("time")
    return replace(message, text=f"{message.text}\n[Time: {time}]") if time else message


def _encode(message: Message) -> Table:
    urls = [f"data:{picture.mime};base64,{picture.base64}" for picture in message.pictures]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    content = [*images, {"type": "text", "text": message.text}] if images else message.text
    fields = {key: value for key, value in message.extra.items() if key in _REQUEST_FIELDS}
    return {"role": message.role, "content": content or None, **fields}
