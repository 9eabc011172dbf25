"""Replies that wait for their clients to read them: in memory up to a bound, and then on disk."""

import asyncio
import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from nekohost.support.sizes import KIB, MIB

logger = logging.getLogger(__name__)

MAX_MEMORY_BYTES = 64 * MIB
MAX_DISK_BYTES = 2048 * MIB
CHUNK_BYTES = 256 * KIB


class UnreadReplies:
    """What the backlogs of all connections share."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.in_memory = 0
        self.on_disk: dict[Backlog, int] = {}
        """The size of each file. The client that has read nothing for longest is first."""


class Backlog:
    """What one client has yet to read. Its transport says when to `pause` and `resume`."""

    def __init__(self, transport: asyncio.Transport, unread: UnreadReplies) -> None:
        self.is_paused = False
        self._transport = transport
        self._unread = unread
        self._in_memory = 0
        self._file: IO[bytes] | None = None
        self._sent = 0
        self._close_when_sent = False

    def write(self, data: bytes) -> None:
        """A reply of any size stays in memory if no other does."""
        used = self._unread.in_memory
        if self._transport.is_closing():
            return
        if self._file or (used and used + len(data) > MAX_MEMORY_BYTES):
            self._spill(data)
            return
        self._transport.write(data)
        if self.is_paused:
            self._in_memory += len(data)
            self._unread.in_memory += len(data)

    def pause(self) -> None:
        self.is_paused = True

    def resume(self) -> None:
        self.is_paused = False
        self._release_memory()
        self._send_from_file()

    def close(self) -> None:
        if self._file:
            self._close_when_sent = True
        else:
            self._transport.close()

    def discard(self) -> None:
        self._release_memory()
        self._release_file()

    def _spill(self, data: bytes) -> None:
        on_disk = self._unread.on_disk
        on_disk[self] = on_disk.get(self, 0) + len(data)
        while sum(on_disk.values()) > MAX_DISK_BYTES:
            next(iter(on_disk))._disconnect(f"unread replies take {MAX_DISK_BYTES:,} bytes of disk")
        if self not in on_disk:
            return
        try:
            self._file = self._file or tempfile.TemporaryFile(dir=self._unread.folder)  # noqa: SIM115
            self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            self._disconnect(f"its reply cannot be kept in {self._unread.folder}: {error.strerror}")
        self._send_from_file()

    def _send_from_file(self) -> None:
        on_disk = self._unread.on_disk
        while self._file and not self.is_paused and not self._transport.is_closing():
            on_disk[self] = size = on_disk.pop(self)
            self._file.seek(self._sent)
            chunk = self._file.read(CHUNK_BYTES)
            self._sent += len(chunk)
            self._transport.write(chunk)
            if self._sent == size:
                self._release_file()
                if self._close_when_sent:  # Later, since asyncio may be in the middle of a write.
                    asyncio.get_running_loop().call_soon(self._transport.close)

    def _disconnect(self, cause: str) -> None:
        logger.warning("A client that is not reading was disconnected, since %s.", cause)
        self._transport.abort()
        self.discard()

    def _release_memory(self) -> None:
        self._unread.in_memory -= self._in_memory
        self._in_memory = 0

    def _release_file(self) -> None:
        self._unread.on_disk.pop(self, None)
        file, self._file, self._sent = self._file, None, 0
        if file:
            with suppress(OSError):  # On a full disk it fails to flush once more.
                file.close()
