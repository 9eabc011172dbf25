"""What a plugin's worker has told the host. Most of it is saved, to list a stopped plugin by."""

import asyncio
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from nekohost.host.plugins.secrets import marks_secrets
from nekohost.support.files import write_atomically
from nekohost.wire.messages import HandlerInfo, HandlersChanged, PagesChanged, Table

_NO_PAGES = PagesChanged(None, [])


class _Saved(msgspec.Struct):
    handlers: list[HandlerInfo]
    pages: PagesChanged
    settings: Table | None
    start_failed: bool = False


class WorkerReport:
    def __init__(self, path: Path) -> None:
        """Begins with what `path` holds. It is only a cache: each start writes it again."""
        self._path, self._content = path, b""
        saved = _Saved([], _NO_PAGES, None)
        with suppress(OSError, msgspec.DecodeError):
            self._content = path.read_bytes()
            saved = msgspec.json.decode(self._content, type=_Saved)
        self.handlers = {each.key: each for each in saved.handlers}
        self.pages = saved.pages
        self.settings = saved.settings
        """The `section` and `schema` of its Settings class."""
        self.start_failed = saved.start_failed
        """Whether its own code failed at its last start, even if it then ran."""
        self.status: tuple[Table, float] | None = None
        """The last `report_status`, and its time."""

    def begin_anew(self) -> None:
        """For a new worker. The handlers stay listed until it names its own."""
        self.pages, self.status = _NO_PAGES, None

    @cached_property
    def secret_schemas(self) -> dict[tuple[str, str], Table]:
        """The input schemas that mark a field as a password, by handler."""
        schemas = {key: each.input_schema for key, each in self.handlers.items()}
        return {key: schema for key, schema in schemas.items() if marks_secrets(schema)}

    @cached_property
    def by_method(self) -> dict[str, list[HandlerInfo]]:
        """The handlers that each decorated method serves, such as an entry and an LLM tool."""
        found: dict[str, list[HandlerInfo]] = {}
        for each in self.handlers.values():
            if each.method and not each.dynamic:
                found.setdefault(each.method, []).append(each)
        return found

    def change_handlers(self, change: HandlersChanged) -> None:
        for derived in ("secret_schemas", "by_method"):
            vars(self).pop(derived, None)
        if change.complete:
            self.handlers = {}
        for key in change.removed:
            self.handlers.pop(key, None)
        self.handlers.update({each.key: each for each in change.added})

    async def save(self) -> None:
        """Raises `HostError`."""
        saved = _Saved(list(self.handlers.values()), self.pages, self.settings, self.start_failed)
        content = msgspec.json.encode(saved)
        if content != self._content:
            await asyncio.to_thread(write_atomically, self._path, content)
            self._content = content
