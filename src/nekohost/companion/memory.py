"""The turns that the model is reminded of, and how long their images last."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile

from nekohost.companion.messages import Message
from nekohost.companion.transcript import KEPT_TURNS, Transcript
from nekohost.support.errors import HostError

IMAGE_TURNS = 3
"""The user's latest images stay for this many more turns, for questions about them."""
_IMAGE_REFUSALS = (400, 404, 413, 415, 422, 500)
"""The statuses by which providers may turn an image down."""


class Memory:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript

    @cached_property
    def _by_number(self) -> dict[int, list[Message]]:
        return self._transcript.turns()

    @property
    def turns(self) -> list[list[Message]]:
        return list(self._by_number.values())

    @property
    def next_number(self) -> int:
        return max(self._by_number, default=0) + 1

    def take_back(self, number: int, message: Message) -> list[Message]:
        """Remove that turn, if it is the last, and return it as the opening of another try.

        Its tools' results stay, so that no tool runs twice. A reply that broke off does not.
        """
        if number != self.next_number - 1:
            return []
        turn = self._by_number.pop(number)
        if turn[-1].role == "assistant":
            turn.pop()
        opening = list(takewhile(lambda each: each.role == "user", turn))
        turn[len(opening) - 1] = message
        return turn

    @contextmanager
    def turn(self, opening: list[Message], *, vision: bool) -> Iterator[None]:
        """Begin a turn. Plugins' images end with it, as do any that the provider refused."""
        has_new_images = any(p.source == "user" for each in opening for p in each.pictures)
        for age, turn in enumerate(reversed(self.turns), 1):
            if has_new_images or age > IMAGE_TURNS or not vision:
                for message in turn:
                    message.pictures = []
        number = self.next_number
        self._by_number[number] = opening
        self._by_number.pop(number - KEPT_TURNS, None)
        self.save()
        was_refused = False
        try:
            yield
        except HostError as error:
            was_refused = (error.details or {}).get("status") in _IMAGE_REFUSALS
            raise
        finally:
            for message in opening:
                message.pictures = [
                    p
                    for p in message.pictures
                    if p.source == "user" and (p.was_sent or not was_refused)
                ]

    def save(self) -> None:
        """Store the current turn. Call it whenever a provider would accept the turn as it is."""
        number = max(self._by_number)
        self._transcript.save_turn(number, self._by_number[number])

    def clear(self) -> None:
        self._transcript.clear()
        self._by_number.clear()
