"""Frames: a fixed header, then a MessagePack body.

The kind and id stand outside the body, so a body that cannot be read fails one request only.
"""

import struct
from typing import TypeAlias

from msgspec import Raw

from nekohost.support.errors import Code, HostError
from nekohost.wire.limits import MAX_FRAME_BYTES
from nekohost.wire.values import UNENCODABLE, to_msgpack, to_unmended_msgpack

REQUEST, REPLY, FAILURE, CANCEL, NOTICE = range(5)

Body: TypeAlias = bytes | memoryview
Frame: TypeAlias = tuple[int, int, Body]
"""Kind, request id, body."""

_HEADER = struct.Struct(">IBQ")


def frame(kind: int, request_id: int, value: object) -> bytes:
    try:
        try:
            body = value if type(value) is Raw else to_unmended_msgpack(value)
        except UnicodeEncodeError:
            body = to_msgpack(value)
    except UNENCODABLE as error:
        raise unsendable(error) from error
    if len(body) > MAX_FRAME_BYTES:
        raise too_large(len(body))
    return _HEADER.pack(len(body), kind, request_id) + body


def unsendable(error: Exception) -> HostError:
    return HostError(Code.VALIDATION_ERROR, f"The value cannot be sent: {error}.")


def too_large(size: int) -> HostError:
    message = f"The message is {size:,} bytes and the limit is {MAX_FRAME_BYTES:,}."
    return HostError(Code.TOO_LARGE, f"{message} Pass a file's path instead of its content.")


class FrameReader:
    """Cuts a byte stream into frames, wherever its chunks happen to end."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._needed = 0

    def feed(self, chunk: bytes) -> list[Frame]:
        """The frames that `chunk` completes. Raises `HostError` if one is too large."""
        data: Body = chunk  # Copying a small body out of it is quicker than making a view.
        if self._partial:
            self._partial += chunk
            if len(self._partial) < self._needed:
                return []
            # Bodies are views of this buffer, so it is handed over and never resized again.
            data, self._partial = memoryview(self._partial), bytearray()

        frames: list[Frame] = []
        start, available = 0, len(data)
        while start < available:
            end = body_start = start + _HEADER.size
            if body_start <= available:
                size, kind, request_id = _HEADER.unpack_from(data, start)
                if size > MAX_FRAME_BYTES:
                    raise too_large(size)
                end += size
            if end > available:
                self._partial += data[start:]
                self._needed = end - start
                break
            frames.append((kind, request_id, data[body_start:end]))
            start = end
        return frames
