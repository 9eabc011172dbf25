"""Reading megabytes of JSON or MessagePack without holding up other calls. Call these on a thread.

A decoder keeps the GIL until it is done, so it is given small parts, or only asked to find them.
"""

from collections.abc import Callable, Container
from typing import Any, NamedTuple

from msgspec import Raw, json, msgpack

from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import KIB
from nekohost.wire.messages import Table
from nekohost.wire.values import (
    UNENCODABLE,
    check_nesting,
    from_msgpack,
    from_own_json,
    to_json,
    to_msgpack,
)

LARGE_BYTES = 128 * KIB
_BATCH_ITEMS = 256
_MAX_LEVELS = 6
"""Each level searches its text once more."""

_Text = bytes | bytearray | Raw


class Format(NamedTuple):
    decode: Callable[[_Text], Any]
    encode: Callable[[Any], bytes]
    members: Callable[[_Text], dict[Any, Raw]]
    items: Callable[[_Text], list[Raw]]
    object_openings: bytes
    list_openings: bytes


JSON = Format(
    from_own_json,
    to_json,
    json.Decoder(dict[str, Raw]).decode,
    json.Decoder(list[Raw]).decode,
    b"{",
    b"[",
)
MSGPACK = Format(
    from_msgpack,
    to_msgpack,
    msgpack.Decoder(dict[Any, Raw]).decode,
    msgpack.Decoder(list[Raw]).decode,
    bytes([*range(0x80, 0x90), 0xDE, 0xDF]),
    bytes([*range(0x90, 0xA0), 0xDC, 0xDD]),
)


def read_in_parts(text: _Text, format: Format = JSON, levels: int = _MAX_LEVELS) -> Any:
    """Raises one of `UNENCODABLE`."""
    if levels and _is_large(text, format.object_openings):
        members = format.members(text).items()
        return {key: read_in_parts(part, format, levels - 1) for key, part in members}
    if levels and _is_large(text, format.list_openings):
        parts, items = format.items(text), list[Any]()
        while batch := parts[len(items) : len(items) + _BATCH_ITEMS]:
            if sum(map(len, batch)) <= LARGE_BYTES:
                items += format.decode(format.encode(batch))
            else:
                items += [read_in_parts(part, format, levels - 1) for part in batch]
        return items
    return format.decode(text)


def read_outline(text: bytes, needed: Container[str]) -> Any:
    """A large list or object stays `Raw`, unless it is the outermost object or `needed` in that."""
    if _is_large(text, b"{"):
        return {
            key: part if key not in needed and _is_large(part, b"{[") else from_own_json(part)
            for key, part in JSON.members(text).items()
        }
    return json.decode(text, type=Raw) if _is_large(text, b"[") else from_own_json(text)


def encoded_arguments(args: Table) -> Table:
    """Each checked and encoded, which leaves the host's loop only bytes to copy."""
    try:
        check_nesting(args)
        return {name: it if name == "_ctx" else Raw(to_msgpack(it)) for name, it in args.items()}
    except UNENCODABLE as error:
        raise unsendable_arguments(error) from None


def unsendable_arguments(error: Exception) -> HostError:
    return HostError(Code.VALIDATION_ERROR, f"The arguments cannot be sent: {error}.")


def _is_large(text: _Text, openings: bytes) -> bool:
    return len(text) > LARGE_BYTES and memoryview(text)[0] in openings
