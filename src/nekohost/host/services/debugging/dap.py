"""The framing of the Debug Adapter Protocol, which editors speak to debuggers."""

import json
import re
from collections.abc import Iterator

from nekohost.wire.limits import MAX_FRAME_BYTES
from nekohost.wire.messages import Table

_HEADER = re.compile(rb"Content-Length: (\d{1,10})\r\n\r\n")
_LONGEST_HEADER = 30


def encode(message: Table) -> bytes:
    body = json.dumps({"seq": 0, **message}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class DapReader:
    """It allows only the one header, or a web page could pass off an HTTP request as a message."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Table]:
        """The messages that `data` completes. Raises `ValueError`."""
        self._buffer += data
        while header := _HEADER.match(self._buffer):
            start, size = header.end(), int(header[1])
            if size > MAX_FRAME_BYTES:
                raise ValueError(f"a message is over {MAX_FRAME_BYTES:,} bytes")
            if len(self._buffer) < start + size:
                return
            message = json.loads(self._buffer[start : start + size])
            del self._buffer[: start + size]
            if not isinstance(message, dict):
                raise ValueError("a message is not an object")
            yield message
        if len(self._buffer) >= _LONGEST_HEADER:
            raise ValueError("this is not the Debug Adapter Protocol")
