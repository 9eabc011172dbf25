"""Writing each plugin's log to a rotating file of its own."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Callable
from pathlib import Path

from nekohost.support.log_files import (
    KEPT_FILES,
    LogLine,
    format_line,
    read_tail,
    rotated,
    timestamp,
)
from nekohost.support.log_search import LogFilter, search_log
from nekohost.support.signals import Signal
from nekohost.support.sizes import KIB, MIB
from nekohost.wire.messages import Logged

__all__ = ["LogLine", "PluginLog"]

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 5 * MIB
_FLUSH_SECONDS = 0.05
_FLUSH_CHARACTERS = 256 * KIB


class PluginLog:
    """Lines are written in batches, and the file is open only then, so it can always be moved."""

    def __init__(
        self, path: Path, announce: Callable[[LogLine], object], scrub: Callable[[str], str]
    ) -> None:
        self.path = path
        self.added: Signal[Logged] = Signal()
        """Each line, for a node to pass on."""
        self._announce = announce
        self._scrub = scrub
        self._pending: list[str] = []
        self._pending_characters = 0
        self._failing = False

    def add(self, logged: Logged) -> None:
        logged.message = self._scrub(logged.message)
        line = LogLine(
            timestamp(logged.time), logged.level, logged.file, logged.line, logged.message
        )
        if not self._pending:
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)
        self._pending.append(text := format_line(line))
        self._pending_characters += len(text)
        if self._pending_characters > _FLUSH_CHARACTERS:
            self.flush()
        self._announce(line)
        self.added.emit(logged)

    def note(self, level: str, message: str, *, source: str = "nekohost") -> None:
        """Add a line that did not come from the plugin's logger."""
        self.add(Logged(time.time(), level, source, 0, message))

    def tail(self, count: int) -> list[LogLine]:
        self.flush()
        return read_tail(self.path, count)

    async def search(self, wanted: LogFilter) -> AsyncGenerator[LogLine, None]:
        """Newest first. The thread works in short turns, so that it never starves the loop."""
        self.flush()
        batches = search_log(self.path, wanted)
        while (batch := await asyncio.to_thread(next, batches, None)) is not None:
            for line in batch:
                yield line

    def flush(self) -> None:
        text, self._pending, self._pending_characters = "".join(self._pending), [], 0
        if not text:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(text.encode(errors="backslashreplace"))
                full = file.tell() > MAX_FILE_BYTES
            if full:
                self._rotate()
        except OSError as error:
            if not self._failing:
                logger.error("Log lines are being lost: %s", error)
            self._failing = True
        else:
            self._failing = False

    def _rotate(self) -> None:
        for age in range(KEPT_FILES - 1, 0, -1):
            if (newer := rotated(self.path, age - 1)).exists():
                newer.replace(rotated(self.path, age))
