"""How one of the host's English messages is put into the reader's language.

A message that users meet often is made with `phrased`, which gives it a key and values. The
manager has a sentence for each key, and for each `Code`, in `web/manager/messages/`. It does not
compile while one is missing.
"""

from typing import Literal, TypedDict

MAX_VALUE_CHARACTERS = 500

PhraseKey = Literal["own_words"]


class Phrase(TypedDict):
    """What a message says, in no language. A value may be the phrase of its cause."""

    key: PhraseKey
    values: "dict[str, str | Phrase]"


class _Phrased(str):
    phrase: Phrase


def phrased(english: str, key: PhraseKey, /, **values: object) -> str:
    """`english`, which takes its phrase along into an error, a problem or a list of warnings."""
    kept = {name: _value(value) for name, value in values.items()}
    return with_phrase(english, {"key": key, "values": kept})


def with_phrase(english: str, phrase: Phrase | None) -> str:
    if phrase is None:
        return english
    text = _Phrased(english)
    text.phrase = phrase
    return text


def phrase_of(text: object) -> Phrase | None:
    return text.phrase if isinstance(text, _Phrased) else None


def _value(value: object) -> str | Phrase:
    return phrase_of(value) or str(value)[:MAX_VALUE_CHARACTERS]
