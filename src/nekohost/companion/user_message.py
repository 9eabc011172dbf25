"""The user's message: whether it can be sent, and how the chat keeps it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from nekohost.companion.messages import Message
from nekohost.companion.transcript import Item, Part, Transcript, text_part
from nekohost.models import SavedModel
from nekohost.support.errors import Code, HostError
from nekohost.support.tokens import count_tokens
from nekohost.tools.pictures import MAX_PICTURES, UNREADABLE, Picture, fit, why_unreadable
from nekohost.wire.surrogates import well_formed

_CONTEXT_SHARE = 0.3


@dataclass
class UserMessage:
    text: str
    pictures: list[Picture]

    @classmethod
    async def checked(cls, text: str, images: Sequence[bytes], model: SavedModel) -> Self:
        """Raises `HostError`."""
        text = well_formed(text)
        limit = int(model.context_tokens * _CONTEXT_SHARE)
        if not (text.strip() or images):
            raise HostError(Code.VALIDATION_ERROR, "The message is empty.")
        if count_tokens(text) > limit:
            size = f"The message is about {count_tokens(text):,} tokens, and {limit:,} fit."
            raise HostError(Code.TOO_LARGE, f"{size} Shorten it, or raise the context in Settings.")
        if len(images) > MAX_PICTURES:
            raise HostError(Code.TOO_LARGE, f"A message may have at most {MAX_PICTURES} images.")
        if images and not model.vision:
            raise HostError(Code.VALIDATION_ERROR, "Images are turned off in Settings.")
        try:
            return cls(text, [await asyncio.to_thread(fit, image, "user") for image in images])
        except UNREADABLE as error:
            message = f"An attachment cannot be used. {why_unreadable(error)}"
            raise HostError(Code.VALIDATION_ERROR, message) from error

    @classmethod
    def from_item(cls, item_id: int, transcript: Transcript) -> Self:
        [item] = transcript.items(1, before=item_id + 1)
        media_ids = [part["url"].rpartition("/")[2] for part in item.parts if "url" in part]
        return cls(item.text, [Picture(*transcript.media(each), "user") for each in media_ids])

    def to_item(self, transcript: Transcript) -> Item:
        """Stores its pictures."""
        urls = [transcript.add_media(it.data, it.mime, is_pushed=False) for it in self.pictures]
        parts: list[Part] = [{"type": "image", "url": url} for url in urls]
        return Item("user", [*parts, text_part(self.text)] if self.text else parts)

    @property
    def words(self) -> str:
        return self.text or "(an image)"

    def for_model(self, *, vision: bool) -> Message:
        return Message("user", self.words, pictures=self.pictures if vision else [])
