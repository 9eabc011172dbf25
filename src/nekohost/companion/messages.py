"""The conversation as the model has it, and how much of it goes into a request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from nekohost.tools.pictures import Picture
from nekohost.wire.messages import Table
from nekohost.wire.values import to_json

PICTURE_TOKENS = 800
_BYTES_PER_TOKEN = 3
_MESSAGE_TOKENS = 12
_MIN_RESULT_TOKENS = 60


@dataclass
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    extra: Table = field(default_factory=dict)
    """Its other fields in a request, such as `tool_calls` or `tool_call_id`."""
    pictures: list[Picture] = field(default_factory=list)
    """These are never stored."""

    @property
    def tokens(self) -> int:
        size = count_tokens(self.text) + count_tokens(to_json(self.extra).decode())
        return _MESSAGE_TOKENS + size + PICTURE_TOKENS * len(self.pictures)


def count_tokens(text: str) -> int:
    """An estimate that needs no tokenizer: high for English, and close for Chinese or Japanese."""
    return len(text.encode()) // _BYTES_PER_TOKEN


def shorten(text: str, tokens: int) -> str:
    if count_tokens(text) <= tokens:
        return text
    note = f"\n[Cut short. The whole has {len(text):,} characters.]"
    kept = max(0, tokens * _BYTES_PER_TOKEN - len(note))
    return text.encode()[:kept].decode(errors="ignore") + note


def within_budget(turns: Sequence[list[Message]], tokens: int) -> list[Message]:
    """The last turn, and as many turns before it as fit. No call loses its result."""
    *earlier, current = turns
    chosen = _squeezed(current, tokens)
    tokens -= sum(message.tokens for message in chosen)
    for whole in reversed(earlier):
        turn = _squeezed(whole, tokens)
        tokens -= sum(message.tokens for message in turn)
        if tokens < 0:
            break
        chosen = turn + chosen
    return chosen


def for_request(system: str, messages: Sequence[Message]) -> list[Table]:
    """Many chat templates insist that the user and the assistant take turns, so they do here."""
    paired: list[Message] = []
    for message in messages:
        previous = paired[-1] if paired else None
        if previous and message.role == previous.role == "user":
            text, pictures = f"{previous.text}\n\n{message.text}", previous.pictures
            paired[-1] = Message("user", text, pictures=pictures + message.pictures)
        elif previous and (previous.role, message.role) == ("tool", "user"):
            paired += [Message("assistant", "…"), message]
        else:
            paired.append(message)
    return [{"role": "system", "content": system}, *map(_encode, paired)]


def _squeezed(turn: list[Message], tokens: int) -> list[Message]:
    """A turn that is too long gives up tool results, the oldest first."""
    excess = sum(message.tokens for message in turn) - tokens
    squeezed = []
    for message in turn:
        if excess > 0 and message.role == "tool":
            allowed = max(_MIN_RESULT_TOKENS, count_tokens(message.text) - excess)
            cut = Message("tool", shorten(message.text, allowed), message.extra)
            excess, message = excess - (message.tokens - cut.tokens), cut
        squeezed.append(message)
    return squeezed


def _encode(message: Message) -> Table:
    urls = [f"data:{picture.mime};base64,{picture.base64}" for picture in message.pictures]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    content = [*images, {"type": "text", "text": message.text}] if images else message.text
    return {"role": message.role, "content": content or None, **message.extra}
