"""What `check` has found, each with its file and line."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nekohost.cli.terminal import printable
from nekohost.support.errors import HostError
from nekohost.support.files import read_text

Severity = Literal["error", "warning"]

_HEADER = re.compile(r"\s*\[\[?([^\[\],=]+)\]\]?\s*(#.*)?")
_ASSIGNMENT = re.compile(r"""\s*([\w.'" -]+?)\s*=""")


@dataclass(frozen=True, order=True)
class Finding:
    file: Path
    line: int
    """From 1, or 0 for a file as a whole."""
    severity: Severity
    message: str
    affects_package: bool
    """Whether `build` shows it too, and stops for it if it is an error."""

    def __str__(self) -> str:
        shown = self.file
        with suppress(ValueError):
            shown = self.file.relative_to(Path.cwd())
        place = f"{shown}:{self.line}" if self.line else shown
        return printable(f"{place}: {self.severity}: {self.message}")


class Findings(list[Finding]):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.plugin_id = folder.name

    def error(self, file: Path, line: int, message: str, *, affects_package: bool = False) -> None:
        self.append(Finding(file, line, "error", message, affects_package))

    def warn(self, file: Path, line: int, message: str, *, affects_package: bool = False) -> None:
        self.append(Finding(file, line, "warning", message, affects_package))

    def only_here(self, file: Path, line: int, what: str, *, affects_package: bool = False) -> None:
        """Something that works on nekohost and not on N.E.K.O."""
        self.warn(file, line, f"nekohost only: {what}", affects_package=affects_package)

    def refused(self, file: Path, error: HostError) -> None:
        """An error from the host's own reader, at the line or key that its message names."""
        message = error.message.removeprefix(str(file)).lstrip(": ")
        if at := re.search(r"at line (\d+)", message):
            line = int(at[1])
        elif key := re.search(r"\b(plugin|tool|project)(\.\w+)+", message):
            line = line_of(file, key[0])
        else:
            line = line_of(file, "project.dependencies") if "[project]" in message else 0
        self.error(file, line, message, affects_package=True)


def line_of(file: Path, key: str) -> int:
    """The line of a TOML file that sets `key`, or else the nearest table around it.

    The members of an array of tables are numbered from 0: `plugin.ui.panel.1.entry`.
    """
    lines: dict[str, int] = {}
    table, counts = "", dict[str, int]()
    for number, text in enumerate(read_text(file).split("\n"), 1):
        if header := _HEADER.fullmatch(text):
            table = _bare(header[1])
            lines.setdefault(table, number)
            if text.lstrip().startswith("[["):
                counts[table] = counts.get(table, -1) + 1
                table += f".{counts[table]}"
                lines[table] = number
        elif assignment := _ASSIGNMENT.match(text):
            lines.setdefault(f"{table}.{_bare(assignment[1])}".lstrip("."), number)
    while key and key not in lines:
        key = key.rpartition(".")[0]
    return lines.get(key, 1)


def _bare(key: str) -> str:
    return re.sub(r"""['"\s]""", "", key)
