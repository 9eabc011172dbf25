"""Where saved state is kept: in a file, or with the `memory` backend only in this process."""

import asyncio
from pathlib import Path

from nekohost.support.atomic_write import replace_file, sync_folder
from plugin.sdk.plugin.errors import SdkError
from plugin.sdk.plugin.results import Err, Ok, Result
from plugin.sdk.plugin.store import unusable
from plugin.sdk.plugin.write_queue import Changes, WriteQueue

_KEY = "state"


class StateFile:
    def __init__(self, path: Path, *, on_disk: bool) -> None:
        self.is_consumed = False
        """State that is restored only once then reads as cleared, but stays in case of a kill."""
        self.writes = WriteQueue(self._commit)
        self._path = path
        self._on_disk = on_disk
        self._in_memory: bytes | None = None

    def exists(self) -> bool:
        stored = self._path.exists() if self._on_disk else self._in_memory
        return bool(self.writes.pending.get(_KEY, stored)) and not self.is_consumed

    async def read(self) -> bytes | None:
        """Raises `OSError`."""
        if self.is_consumed:
            return None
        return await asyncio.to_thread(self._read) if self._on_disk else self._in_memory

    async def write(self, content: bytes | None) -> Result[None, SdkError]:
        """None deletes it."""
        if not self._on_disk:
            self._in_memory = content
            return Ok(None)
        try:
            await self.writes.write({_KEY: content})
        except OSError as error:
            return Err(unusable(self._path, error))
        return Ok(None)

    def _read(self) -> bytes | None:
        with self.writes.committing:
            self.writes.flush()
            return self._path.read_bytes() if self._path.exists() else None

    def _commit(self, changes: Changes) -> None:
        if content := changes[_KEY]:
            replace_file(self._path, content)
        elif self._path.exists():
            self._path.unlink()
            sync_folder(self._path.parent)
