"""A JSON file of the host's that holds one record for each plugin."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text, write_atomically

T = TypeVar("T")


class JsonFile(Generic[T]):
    """Its methods raise `HostError`."""

    def __init__(self, path: Path, shape: type[dict[str, T]], if_deleted: str = "") -> None:
        """`if_deleted` warns of what the user would lose with the file."""
        self.items: dict[str, T] = {}
        self._saved: dict[str, T] = {}
        self._path = path
        self._shape = shape
        self._if_deleted = if_deleted
        self._saving = asyncio.Lock()

    def load(self) -> None:
        """Call it once the data folder is locked: until then another host may change the file."""
        try:
            text = read_text(self._path) if self._path.exists() else "{}"
            self._saved = msgspec.json.decode(text, type=self._shape)
        except msgspec.DecodeError as error:
            message = f"{self._path}: {error}. Correct or delete it. {self._if_deleted}".rstrip()
            raise HostError(Code.INVALID_FILE, message) from error
        self.items = dict(self._saved)

    def stage(self, key: str, item: T | None) -> None:
        """Set an item now, or remove it with None, and write that with the next change."""
        self.items = _with(self.items, {key: item})

    async def flush(self) -> None:
        await self.update_all(dict)

    async def update(self, key: str, change: Callable[[T | None], T | None]) -> None:
        """Replace an item, or remove it with None. If that cannot be saved, nothing changes."""
        await self.update_all(lambda: {key: change(self.items.get(key))})

    async def update_all(self, work_out: Callable[[], Mapping[str, T | None]]) -> None:
        """Like `update`, for several items at once."""
        async with self._saving:
            changes = work_out()
            await self._write(_with(self.items, changes))
            self.items = _with(self.items, changes)

    async def _write(self, items: dict[str, T]) -> None:
        if items != self._saved:
            content = msgspec.json.format(msgspec.json.encode(items, order="deterministic"))
            await asyncio.to_thread(write_atomically, self._path, content)
            self._saved = items


def _with(items: dict[str, T], changes: Mapping[str, T | None]) -> dict[str, T]:
    return {name: each for name, each in {**items, **changes}.items() if each is not None}
