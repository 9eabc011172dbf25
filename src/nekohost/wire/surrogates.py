"""Half an emoji, as a web API leaves it when it cuts text short, becomes U+FFFD.

UTF-8 cannot hold a lone surrogate. Two halves that belong together become their character.
"""

import re
from typing import Any

_ESCAPES = re.compile(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)
_ANY_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def well_formed(value: Any) -> Any:
    """A copy of text, or of the dicts, lists and tuples that hold it. Keys are text too."""
    match value:
        case str() if not value.isascii():
            return value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        case dict():
            return {well_formed(key): well_formed(item) for key, item in value.items()}
        case list():
            return list(map(well_formed, value))
        case tuple():
            return tuple(map(well_formed, value))
    return value


def well_formed_json(document: bytes | bytearray) -> bytes | bytearray:
    if not _ANY_SURROGATE_ESCAPE.search(document):
        return document
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found["lone"] else found[0], document)
