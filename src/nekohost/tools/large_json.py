"""Reading megabytes of JSON without holding up other calls. Call these on a thread.

A decoder keeps the GIL until it is done, so it is given small parts, or only asked to find them.
Both functions raise one of `UNENCODABLE`.
"""

from collections.abc import Container
from typing import Any

from msgspec import Raw
from msgspec.json import Decoder

from nekohost.support.sizes import KIB
from nekohost.wire.values import from_own_json

LARGE_BYTES = 128 * KIB
_MAX_LEVELS = 6
"""Each level searches its text once more."""

_members = Decoder(dict[str, Raw]).decode
_items = Decoder(list[Raw]).decode
_whole = Decoder(Raw).decode


def read_in_parts(text: Raw, levels: int = _MAX_LEVELS) -> Any:
    opening = _opening(text) if levels else b""
    if opening == b"{":
        return {key: read_in_parts(part, levels - 1) for key, part in _members(text).items()}
    if opening == b"[":
        return [read_in_parts(part, levels - 1) for part in _items(text)]
    return from_own_json(text)


def read_outline(text: bytes, needed: Container[str]) -> Any:
    """A large list or object stays `Raw`, unless it is the outermost object or `needed` in that."""
    opening = _opening(text)
    if opening == b"{":
        return {
            key: part if key not in needed and _opening(part) else from_own_json(part)
            for key, part in _members(text).items()
        }
    return _whole(text) if opening else from_own_json(text)


def _opening(text: bytes | Raw) -> bytes:
    """The bracket that a large list or object begins with."""
    first = bytes(memoryview(text)[:1]) if len(text) > LARGE_BYTES else b""
    return first if first in (b"{", b"[") else b""
