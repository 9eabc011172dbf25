"""The format of plugins' log files. The host writes them; the command line also reads them."""

import re
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

KEPT_FILES = 3
RECORD_START = re.compile(rb"\n(?=\d)")
_INDENT = "    "
_HEADER = re.compile(r"(\d[\d-]+ [\d:.+-]+) (\S+) +(.*?):(\d+)  (.*)", re.DOTALL)


class LogLine(NamedTuple):
    timestamp: str
    level: str
    file: str
    line: int
    message: str

    @property
    def time(self) -> float:
        """A timestamp with no offset, as older logs have, is in this machine's zone."""
        return datetime.fromisoformat(self.timestamp).timestamp()


def timestamp(seconds: float) -> str:
    milliseconds = int(seconds % 1 * 1000)
    return time.strftime(f"%Y-%m-%d %H:%M:%S.{milliseconds:03}%z", time.localtime(seconds))


def format_line(line: LogLine) -> str:
    """Later lines of a message are indented, so that no message can pose as another record."""
    text = (
        f"{line.timestamp} {line.level.replace(' ', '_'):7} {line.file}:{line.line}  {line.message}"
    )
    return text.replace("\n", f"\n{_INDENT}") + "\n"


def rotated(path: Path, age: int) -> Path:
    return path.with_name(f"{path.name}.{age}") if age else path


def read_tail(path: Path, count: int) -> list[LogLine]:
    """The last `count` records of a log and of the file before it, oldest first."""
    records: list[bytes] = []
    for age in (0, 1):
        if len(records) < count:
            records = _last_records(rotated(path, age), count - len(records)) + records
    return parse_lines(b"\n".join(records) + b"\n")


def parse_lines(records: bytes) -> list[LogLine]:
    """A record that is damaged, as by a full disk, is left out."""
    lines = []
    for record in RECORD_START.split(records.removesuffix(b"\n")):
        if found := _HEADER.fullmatch(record.decode(errors="replace")):
            message = found[5].replace(f"\n{_INDENT}", "\n")
            with suppress(ValueError):
                datetime.fromisoformat(found[1])
                lines.append(LogLine(found[1], found[2], found[3], int(found[4]), message))
    return lines


def _last_records(path: Path, count: int) -> list[bytes]:
    try:
        with path.open("rb") as file:
            size, span = file.seek(0, 2), count * 200
            while True:
                file.seek(max(size - span, 0))
                records = RECORD_START.split(file.read().removesuffix(b"\n"))
                if len(records) > count or span >= size:
                    return records[-count:]
                span *= 4
    except FileNotFoundError:
        return []
