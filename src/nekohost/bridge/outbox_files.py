"""The outbox on the disk: a snapshot, and numbered journals of what has changed since.

A snapshot is large and synced, so it is written now and then, on a thread. A journal is not synced,
and so is quick enough to take each change at once. It outlasts a killed host, if not a power cut.
"""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import DecodeError, Struct, msgpack

from nekohost.bridge.outbox import Held
from nekohost.host.calls.callers import Token
from nekohost.support.errors import HostError
from nekohost.support.files import write_atomically
from nekohost.wire.messages import Names

logger = logging.getLogger(__name__)

_LENGTH_BYTES = 4


class Instance(Struct):
    """The N.E.K.O that is connected, or is waited for."""

    token: Token | None
    missing: list[str]
    names: Names = Names(locale="")


class _Snapshot(Struct):
    peer: Instance | None = None
    held: list[Held] = []
    journal: int = 0
    """The first one that it does not include."""


class _Change(Struct, array_like=True):
    peer: Instance | None
    changed: list[Held]
    count: int
    """How many are now held. It is always the oldest that leave."""


class OutboxFiles:
    """A failure of the disk is logged, and the outbox goes on in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._snapshot = folder / "held"
        self._number = 0
        self._journal: BinaryIO | None = None

    def load(self) -> tuple[Instance | None, list[Held]]:
        snapshot, changes, journals = _Snapshot(), list[_Change](), self._journals()
        try:
            with suppress(FileNotFoundError):
                snapshot = msgpack.decode(self._snapshot.read_bytes(), type=_Snapshot)
            for number in sorted(each for each in journals if each >= snapshot.journal):
                changes += _changes_in(journals[number].read_bytes())
        except (OSError, DecodeError) as error:
            logger.warning("The pushes for N.E.K.O in %s cannot be read: %s", self._folder, error)
        self._number = max([snapshot.journal, *journals]) + 1
        changes.insert(0, _Change(snapshot.peer, snapshot.held, len(snapshot.held)))
        held = {(it.series, it.number): it for change in changes for it in change.changed}
        peer, count = changes[-1].peer, changes[-1].count
        return peer, list(held.values())[-count:] if count else []

    def append(self, peer: Instance | None, changed: list[Held], count: int) -> None:
        record = msgpack.encode(_Change(peer, changed, count))
        with suppress(OSError):  # The next snapshot makes up for it, or reports the fault.
            if self._journal is None:
                self._folder.mkdir(exist_ok=True)
                path = self._folder / f"{self._number}.journal"
                self._journal = open(path, "ab", buffering=0, opener=_privately)  # noqa: SIM115
            self._journal.write(len(record).to_bytes(_LENGTH_BYTES) + record)

    async def replace(self, peer: Instance | None, held: list[Held]) -> None:
        """Changes meanwhile go to a new journal."""
        if self._journal:
            self._journal.close()
        self._journal, self._number = None, self._number + 1
        content = msgpack.encode(_Snapshot(peer, held, self._number))
        try:
            await asyncio.to_thread(self._write_snapshot, content, self._number)
        except (HostError, OSError) as error:
            logger.warning("The pushes for N.E.K.O would not outlast a restart. %s", error)

    def _write_snapshot(self, content: bytes, next_journal: int) -> None:
        write_atomically(self._snapshot, content)
        for number, path in self._journals().items():
            if number < next_journal:
                path.unlink()

    def _journals(self) -> dict[int, Path]:
        return {int(it.stem): it for it in self._folder.glob("*.journal") if it.stem.isdecimal()}


def _changes_in(journal: bytes) -> Iterator[_Change]:
    """Up to the end, or to a record that was cut short."""
    rest = memoryview(journal)
    with suppress(DecodeError):
        while rest:
            end = _LENGTH_BYTES + int.from_bytes(rest[:_LENGTH_BYTES])
            yield msgpack.decode(rest[_LENGTH_BYTES:end], type=_Change)
            rest = rest[end:]


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
