"""Changing TOML files without disturbing their comments and layout."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from nekohost.host.config.merging import check_storable
from nekohost.host.config.toml_editing import edited, identical
from nekohost.support.errors import Code, HostError
from nekohost.support.files import (
    MAX_TEXT_FILE_BYTES,
    parse_toml,
    read_optional_text,
    write_atomically,
)
from nekohost.wire.messages import Table


class Documents:
    """The files on disk. One that is missing reads as empty."""

    def exists(self, path: Path) -> bool:
        return path.is_file()

    def read(self, path: Path) -> Table:
        return self._parse(self._text(path), path)

    def save(self, path: Path, wanted: Table) -> None:
        """The file is made even if it holds nothing."""
        self.change(path, lambda _: wanted)
        if not self.exists(path):
            self._write(path, "")

    def change(self, path: Path, change: Callable[[Table], Table]) -> None:
        """Make `path` hold what `change` makes of its content, which `change` must leave alone."""
        old_text = self._text(path)
        old = self._parse(old_text, path)
        wanted = change(old)
        check_storable(wanted)
        if identical(old, wanted):
            return
        text = edited(old_text, old, wanted)
        if not identical(self._read_back(path, text), wanted):
            message = f"{path} is unchanged: the new values would not read back as they were given."
            raise HostError(Code.VALIDATION_ERROR, message)
        self._write(path, text)

    def save_text(self, path: Path, text: str) -> None:
        self._read_back(path, text)
        self._write(path, text)

    def delete(self, path: Path) -> None:
        self._write(path, None)

    def _read_back(self, path: Path, text: str) -> Table:
        if len(text.encode()) > MAX_TEXT_FILE_BYTES:
            message = f"{path} would be over {MAX_TEXT_FILE_BYTES:,} bytes. Keep bulk in the store."
            raise HostError(Code.VALIDATION_ERROR, message)
        return self._parse(text, path)

    def _parse(self, text: str, path: Path) -> Table:
        return parse_toml(text, path)

    def _text(self, path: Path) -> str:
        return read_optional_text(path)

    def _write(self, path: Path, text: str | None) -> None:
        if text is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, text.encode())


class StagedDocuments(Documents):
    """Holds every write back until `commit`, and meanwhile reads as if it had been made."""

    def __init__(self) -> None:
        self._staged: dict[Path, str | None] = {}
        self._parse_once = cache(parse_toml)

    def commit(self) -> None:
        for path, text in self._staged.items():
            super()._write(path, text)

    def is_changed(self, path: Path | None) -> bool:
        return path is not None and path.resolve() in self._staged

    def exists(self, path: Path) -> bool:
        return self._staged[path.resolve()] is not None if self.is_changed(path) else path.is_file()

    def _parse(self, text: str, path: Path) -> Table:
        return self._parse_once(text, path)

    def _text(self, path: Path) -> str:
        return self._staged[path.resolve()] or "" if self.is_changed(path) else super()._text(path)

    def _write(self, path: Path, text: str | None) -> None:
        self._staged[path.resolve()] = text
