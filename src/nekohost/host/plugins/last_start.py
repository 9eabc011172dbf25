"""What a plugin declared at its last start, so that it can be listed without running it."""

import asyncio
from contextlib import suppress
from pathlib import Path

import msgspec

from nekohost.support.files import write_atomically
from nekohost.wire.messages import HandlerInfo, PagesChanged, Table


class Declared(msgspec.Struct):
    handlers: list[HandlerInfo]
    pages: PagesChanged
    settings: Table | None


class LastStart:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._content = b""

    def recall(self) -> Declared:
        with suppress(OSError, msgspec.DecodeError):  # Only a cache: each start writes it again.
            self._content = self._path.read_bytes()
            return msgspec.json.decode(self._content, type=Declared)
        return Declared([], PagesChanged(None, []), None)

    async def remember(self, declared: Declared) -> None:
        """Raises `HostError`."""
        content = msgspec.json.encode(declared)
        if content != self._content:
            await asyncio.to_thread(write_atomically, self._path, content)
            self._content = content
