"""The turns that the model is reminded of, and how long their images last."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from nekohost.companion.messages import Message, fit_turn, tokens_of
from nekohost.companion.transcript import KEPT_TURNS, Transcript
from nekohost.models import ModelError

IMAGE_TURNS = 3
"""The user's latest images stay for this many more turns, for questions about them."""
_IMAGE_REFUSALS = (400, 404, 413, 415, 422, 500)
"""The statuses by which providers may turn an image down."""
_KEPT_SHARE = 0.6
"""Old turns leave many at a time, so that the next requests can begin alike."""
_LEFT_OUT = "left_out"
_REFUSED_RESULT = "[The tool ran, but the model's provider refused its result.]"


class Memory:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._oldest = 0
        """The number of the turn with which requests begin."""
        self._suspects: list[int] = []
        """The turns that are left out for now, to learn whether the provider refuses them."""

    @cached_property
    def was_refused(self) -> bool:
        """Whether the provider refused the last turn that had an outcome."""
        return any(map(_is_left_out, self.turns[-2:-1]))

    @cached_property
    def _by_number(self) -> dict[int, list[Message]]:
        return self._transcript.turns()

    @property
    def turns(self) -> list[list[Message]]:
        return list(self._by_number.values())

    @property
    def next_number(self) -> int:
        return max(self._by_number, default=0) + 1

    def recall(self, tokens: int) -> list[Message]:
        """The current turn, the one before it, and as many more as fit."""
        *earlier, current = self._remembered()
        messages = fit_turn(self._by_number[current], tokens, is_past=False)
        if not earlier:
            return messages
        *earlier, last = earlier
        room = tokens - tokens_of(messages)
        messages = fit_turn(self._by_number[last], room, is_past=True) + messages
        if len(self._fitting(earlier, tokens - tokens_of(messages))) < len(earlier):
            earlier = self._fitting(earlier, tokens * _KEPT_SHARE - tokens_of(messages))
            self._oldest = min(earlier, default=last)
        return [each for number in earlier for each in self._by_number[number]] + messages

    def allow_older_turns(self) -> None:
        """There may be room again for turns that had left."""
        self._oldest = 0

    def leave_out_more(self) -> bool:
        """Try without the last turn, and then without any. False if there is none left."""
        *earlier, _ = self._remembered()
        self._suspects += earlier if self._suspects else earlier[-1:]
        return bool(earlier)

    def note_accepted(self) -> bool:
        """The provider has answered. True if that took leaving turns out, which they now stay."""
        suspects, self._suspects, self.was_refused = self._suspects, [], False
        if len(suspects) > 1:  # Those that had no room go too, or they would return.
            suspects = list(self._by_number)[:-1]
        for number in suspects:
            self._by_number[number][0].extra[_LEFT_OUT] = True
            self._transcript.save_turn(number, self._by_number[number])
        return bool(suspects)

    def take_back(self, number: int, message: Message) -> list[Message]:
        """Remove that turn, if it is the last, and return it as the opening of another try.

        Its tools' results stay, so that no tool runs twice. A reply that broke off does not.
        """
        if number != self.next_number - 1:
            return []
        turn = self._by_number.pop(number)
        turn[0].extra.pop(_LEFT_OUT, None)
        if turn[-1].role == "assistant":
            turn.pop()
        opening = list(takewhile(lambda each: each.role == "user", turn))
        turn[len(opening) - 1] = message
        return turn

    @contextmanager
    def turn(self, opening: list[Message], *, vision: bool) -> Iterator[None]:
        """Begin a turn. Plugins' images end with it, as does whatever the provider refused."""
        has_new_images = any(p.source == "user" for each in opening for p in each.pictures)
        for age, turn in enumerate(reversed(self.turns), 1):
            if has_new_images or age > IMAGE_TURNS or not vision:
                for message in turn:
                    message.pictures = []
        if opening[-1].role == "user":
            opening[-1].extra["time"] = f"{datetime.now().astimezone():%A %Y-%m-%d %H:%M %z}"
        number = self.next_number
        self._by_number[number] = opening
        self._by_number.pop(number - KEPT_TURNS, None)
        self.save()
        try:
            yield
        except ModelError as error:
            self._drop_refused(opening, error)
            raise
        finally:
            self._suspects = []
            for message in opening:
                message.pictures = [each for each in message.pictures if each.source == "user"]

    def save(self) -> None:
        """Store the current turn. Call it whenever a provider would accept the turn as it is."""
        number = max(self._by_number)
        self._transcript.save_turn(number, self._by_number[number])

    def clear(self) -> None:
        self._transcript.clear()
        self._by_number.clear()
        self.allow_older_turns()

    def _remembered(self) -> list[int]:
        return [
            number
            for number, turn in self._by_number.items()
            if number >= self._oldest and not (_is_left_out(turn) or number in self._suspects)
        ]

    def _fitting(self, numbers: list[int], tokens: float) -> list[int]:
        """The latest of those turns."""
        fitting: list[int] = []
        for number in reversed(numbers):
            if (tokens := tokens - tokens_of(self._by_number[number])) < 0:
                break
            fitting.insert(0, number)
        return fitting

    def _drop_refused(self, turn: list[Message], error: ModelError) -> None:
        """Whatever was new in a refused request would fail every later one too."""
        had_new_pictures = any(not each.was_sent for message in turn for each in message.pictures)
        if error.status in _IMAGE_REFUSALS:
            for message in turn:
                message.pictures = [each for each in message.pictures if each.was_sent]
        if not error.blames_request:
            return
        self.was_refused = True
        if turn[-1].role == "tool":  # The model is still to know what it has done.
            for message in takewhile(lambda each: each.role == "tool", reversed(turn)):
                message.text = _REFUSED_RESULT
        elif not (had_new_pictures and error.reason == "model_rejected_feature"):
            turn[0].extra[_LEFT_OUT] = True
        self.save()


def _is_left_out(turn: list[Message]) -> bool:
    return _LEFT_OUT in turn[0].extra
