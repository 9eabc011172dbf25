"""A small collection that lives in memory, with a copy in the chat's file for the next start."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from nekohost.companion.history_file import HistoryFile
from nekohost.support.errors import HostError

logger = logging.getLogger(__name__)

T = TypeVar("T")

DELAY_SECONDS = 0.05
"""A burst of changes shares one commit."""
_UPSERT = "INSERT INTO {} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body"


def differences(before: Mapping[str, T], now: Mapping[str, T]) -> tuple[dict[str, T], list[str]]:
    """The values that are new or were replaced, and the ids that are gone."""
    changed = {id: value for id, value in now.items() if before.get(id) is not value}
    return changed, [id for id in before if id not in now]


class SavedRows(Generic[T]):
    """A file that cannot be used is logged, and the collection goes on in memory."""

    def __init__(
        self,
        file: HistoryFile,
        table: str,
        current: Callable[[], Mapping[str, T]],
        encode: Callable[[T], bytes],
    ) -> None:
        self._file, self._table = file, table
        self._current, self._encode = current, encode
        self._saved: dict[str, T | None] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._is_failing = False

    def load(self) -> list[bytes]:
        """Oldest first. The next save deletes those that are not current."""
        if not self._file.exists():
            return []
        try:
            with self._file.reading() as db:
                rows = db.execute(f"SELECT id, body FROM {self._table} ORDER BY rowid").fetchall()
        except HostError as error:
            logger.warning(error.message)
            return []
        self._saved = dict.fromkeys(id for id, _ in rows)
        return [body for _, body in rows]

    def save_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(DELAY_SECONDS, self.save)

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        current = self._current()
        changed, gone = differences(self._saved, current)
        if not (changed or gone):
            return
        rows = [(id, self._encode(current[id])) for id in changed]
        try:
            with self._file.writing() as db:
                db.executemany(f"DELETE FROM {self._table} WHERE id = ?", [[id] for id in gone])
                db.executemany(_UPSERT.format(self._table), rows)
        except HostError as error:
            if not self._is_failing:
                logger.warning(error.message)
            self._is_failing = True
        else:
            self._saved, self._is_failing = dict(current), False
