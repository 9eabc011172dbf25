"""Finding plain text, whatever its case or width. The manager's own filters use the same rules."""

import re
import unicodedata

_TERM = re.compile(r'"([^"]+)"|(\S+)')


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def search_terms(query: str) -> list[str]:
    """The words of `query`, folded. Words in double quotes stay together."""
    return [phrase or word for phrase, word in _TERM.findall(folded(query))]
