"""Searching all the files of a plugin's log."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nekohost.support.log_files import KEPT_FILES, RECORD_START, LogLine, parse_lines, rotated
from nekohost.support.sizes import KIB
from nekohost.support.text_search import folded

Level = Literal["DEBUG", "INFO", "WARNING", "ERROR"]

_RANKS = {"TRACE": 0, "DEBUG": 0, "INFO": 1, "WARNING": 2, "ERROR": 3, "CRITICAL": 3}
_BLOCK_BYTES = 32 * KIB


@dataclass(frozen=True)
class LogFilter:
    terms: Sequence[str] = ()
    """Folded texts, each of which must be in a line's level, source file or message."""
    level: Level = "DEBUG"
    """The least severe that passes. A plugin's own level counts as `INFO`."""

    def lines_in(self, records: bytes) -> list[LogLine]:
        if not self._may_be_in(records):
            return []
        return [line for line in parse_lines(records) if self._passes(line)]

    def _may_be_in(self, records: bytes) -> bool:
        """Far quicker than parsing them, and it rules out most."""
        if (least := _RANKS[self.level]) > _RANKS["INFO"]:
            levels = (name.encode() for name, rank in _RANKS.items() if rank >= least)
            if not any(name in records for name in levels):
                return False
        text = folded(records.decode(errors="replace")) if self.terms else ""
        return all(word in text for term in self.terms for word in term.split())

    def _passes(self, line: LogLine) -> bool:
        if _RANKS.get(line.level, _RANKS["INFO"]) < _RANKS[self.level]:
            return False
        text = folded(f"{line.level}\n{line.file}\n{line.message}")
        return all(term in text for term in self.terms)


def search_log(path: Path, wanted: LogFilter) -> Iterator[list[LogLine]]:
    """The lines that pass, newest first. Each batch, which may be empty, is a moment's work."""
    for content in _files(path):
        starts = [0]
        while found := RECORD_START.search(content, starts[-1] + _BLOCK_BYTES):
            starts.append(found.end())
        end = len(content)
        for start in reversed(starts):
            yield wanted.lines_in(content[start:end])[::-1]
            end = start


def _files(path: Path) -> Iterator[bytes]:
    """Each is read at once, since on Windows an open file cannot be rotated."""
    previous: os.stat_result | None = None
    for age in range(KEPT_FILES):
        try:
            with rotated(path, age).open("rb") as file:
                identity, content = os.fstat(file.fileno()), file.read()
        except FileNotFoundError:
            continue
        if not (previous and os.path.samestat(identity, previous)):  # Rotated meanwhile.
            yield content
        previous = identity
