"""`nekohost logs`. It reads the files, so it needs no running host."""

import argparse
import sys
import time
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import get_args

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import printable
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.log_files import LogLine, format_line, rotated
from nekohost.support.log_search import Level, LogFilter, search_log
from nekohost.support.text_search import folded

_LINES = 100
_FOLLOW_SECONDS = 0.2


def register(commands: Commands) -> None:
    command = commands.add("logs", run, "Print the end of a plugin's log, or search it.")
    command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")
    command.add_argument("-n", "--lines", type=int, help=f"default: {_LINES}, or every match")
    command.add_argument("--grep", metavar="TEXT", help="only lines with this text, in any case")
    command.add_argument(
        "--level", type=str.upper, choices=get_args(Level), help="only this level and above"
    )
    command.add_argument("-f", "--follow", action="store_true", help="keep printing new lines")


def run(arguments: argparse.Namespace) -> None:
    layout = Layout(arguments.data)
    path = layout.log_file(arguments.plugin)
    if not path.exists():
        client = Client.find(layout)
        if client is None:
            raise HostError(
                Code.NOT_FOUND, f"Plugin {arguments.plugin!r} has no log in {layout.logs}."
            )
        client.request("GET", f"/api/plugins/{segment(arguments.plugin)}")  # Refused if unknown.
    wanted = LogFilter([folded(arguments.grep or "")], arguments.level or "DEBUG")
    count = arguments.lines
    if count is None:
        count = sys.maxsize if arguments.grep or arguments.level else _LINES
    end = path.stat().st_size if path.exists() else 0
    newest = islice(chain.from_iterable(search_log(path, wanted)), max(count, 0))
    _print(list(newest)[::-1])
    if arguments.follow:
        _follow(path, end, wanted)


def _print(lines: list[LogLine]) -> None:
    sys.stdout.writelines(printable(format_line(line)) for line in lines)
    sys.stdout.flush()


def _follow(path: Path, position: int, wanted: LogFilter) -> None:
    while True:
        time.sleep(_FOLLOW_SECONDS)
        added = b""
        # Opened only for a moment, or on Windows the host could not rotate it.
        with suppress(FileNotFoundError), path.open("rb") as file:
            if file.seek(0, 2) < position:  # It has been rotated, and its last lines with it.
                unread, position = position, 0
                _print(wanted.lines_in(rotated(path, 1).read_bytes()[unread:]))
            file.seek(position)
            added = file.read()
        if added.endswith(b"\n"):  # Otherwise the host is in the middle of a write.
            position += len(added)
            _print(wanted.lines_in(added))
