"""The format of plugins' log files. The host writes them; the command line also reads them."""

import re
import time
from pathlib import Path
from typing import NamedTuple

_INDENT = "    "
_HEADER = re.compile(r"(\d[\d-]+ [\d:.]+) (\S+) +(.*?):(\d+)  (.*)", re.DOTALL)
_RECORD_START = re.compile(rb"\n(?=\d)")


class LogLine(NamedTuple):
    timestamp: str
    level: str
    file: str
    line: int
    message: str


def timestamp(seconds: float) -> str:
    whole = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    return f"{whole}.{int(seconds % 1 * 1000):03}"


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
    matches = (_HEADER.fullmatch(record.decode(errors="replace")) for record in records)
    return [
        LogLine(found[1], found[2], found[3], int(found[4]), found[5].replace(f"\n{_INDENT}", "\n"))
        for found in matches
        if found
    ]


def _last_records(path: Path, count: int) -> list[bytes]:
    try:
        with path.open("rb") as file:
            size, span = file.seek(0, 2), count * 200
            while True:
                file.seek(max(size - span, 0))
                records = _RECORD_START.split(file.read().removesuffix(b"\n"))
                if len(records) > count or span >= size:
                    return records[-count:]
                span *= 4
    except FileNotFoundError:
        return []
