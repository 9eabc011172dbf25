"""Cards in the chat, and views beside it: markup with buttons that call the plugin's actions."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import msgspec

from nekohost.wire.messages import CardFields, CloseCard, CreateCard, Request, UpdateCard
from nekohost.wire.values import plain
from plugin.sdk.plugin.errors import CardSubmissionError, SdkError
from plugin.sdk.plugin.link import HostLink, ask

R = TypeVar("R")
Actions: TypeAlias = Mapping[str, Mapping[str, Any]]

_TIMEOUT = 10.0


class ChatCard:
    def __init__(self, link: HostLink, card_id: str) -> None:
        if not (isinstance(card_id, str) and card_id):
            raise ValueError(f"An id is the text that create_card gave, not {card_id!r}.")
        self.id = card_id
        self._link = link

    async def update(
        self,
        *,
        html: str | None = None,
        css: str | None = None,
        summary: str | None = None,
        actions: Actions | None = None,
    ) -> None:
        """Change the fields that are given. A card that is gone stays gone."""
        await self._update(html=html, css=css, summary=summary, actions=actions)

    async def _update(self, **fields: object) -> None:
        await _submit(self._link, UpdateCard(self.id, _checked(fields)))


class PluginView(ChatCard):
    async def update(
        self,
        *,
        title: str | None = None,
        html: str | None = None,
        css: str | None = None,
        summary: str | None = None,
        actions: Actions | None = None,
    ) -> None:
        """Change the fields that are given. A view that was closed or replaced stays so."""
        await self._update(title=title, html=html, css=css, summary=summary, actions=actions)

    async def close(self) -> None:
        await _submit(self._link, CloseCard(self.id))


async def create(link: HostLink, *, is_view: bool, **fields: object) -> str:
    """Returns the id."""
    return await _submit(link, CreateCard(is_view, _checked(fields)))


def _checked(fields: Mapping[str, object]) -> CardFields:
    try:
        return msgspec.convert({**fields, "actions": plain(fields["actions"])}, CardFields)
    except msgspec.ValidationError as error:
        raise ValueError(f"A field of the card is wrong: {error}.") from None


async def _submit(link: HostLink, request: Request[R]) -> R:
    try:
        return await ask(link, request, _TIMEOUT)
    except SdkError as error:
        raise CardSubmissionError(error.message, code=error.code) from None
