"""Values of any size, as text that a page can show at once."""

from contextlib import suppress

import msgspec

MAX_PREVIEW_BYTES = 200_000


def shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}…"


def json_preview(encoded: bytes, limit: int = MAX_PREVIEW_BYTES) -> str:
    """Indented, digit for digit as it was written. One that is over `limit` is cut instead."""
    if len(encoded) > limit:
        return f"{encoded[:limit].decode(errors='ignore')}…"
    with suppress(RecursionError):
        indented = msgspec.json.format(encoded)
        if len(indented) <= 5 * limit:  # Deep nesting can make it a hundred times as long.
            return indented.decode()
    return encoded.decode()
