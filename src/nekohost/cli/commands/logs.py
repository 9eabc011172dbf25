"""`nekohost logs`. It reads the files, so it needs no running host."""

import argparse
import sys
import time
from contextlib import suppress
from pathlib import Path

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.log_files import format_line, read_tail

_FOLLOW_SECONDS = 0.2


def register(commands: Commands) -> None:
    command = commands.add("logs", run, "Print the end of a plugin's log.")
    command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")
    command.add_argument("-n", "--lines", type=int, default=100, help="default: %(default)s")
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
    sys.stdout.writelines(map(format_line, read_tail(path, arguments.lines)))
    sys.stdout.flush()
    if arguments.follow:
        _follow(path)


def _follow(path: Path) -> None:
    position = path.stat().st_size if path.exists() else 0
    while True:
        time.sleep(_FOLLOW_SECONDS)
        # Opened only for a moment, or on Windows the host could not rotate it.
        with suppress(FileNotFoundError), path.open("rb") as file:
            rotated = file.seek(0, 2) < position
            file.seek(0 if rotated else position)
            sys.stdout.buffer.write(file.read())
            sys.stdout.buffer.flush()
            position = file.tell()
