"""`nekohost backup` and `restore`."""

import argparse
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nekohost.cli.client import Client
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import printable
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

if TYPE_CHECKING:
    from nekohost.backup.contents import Outcome

_MOST_LINES = 20
_WAIT_FOR_HOST_SECONDS = 3


def register(commands: Commands) -> None:
    command = commands.add(
        "backup",
        run_backup,
        "Save the data folder as one file, which holds its secrets too.",
        "The host may be running.",
    )
    command.add_argument("file", type=Path, metavar="FILE", help="such as nekohost.tar.gz")
    command = commands.add("restore", run_restore, "Fill an empty data folder from a backup.")
    command.add_argument("file", type=Path, metavar="FILE", help="what `nekohost backup` wrote")


def run_backup(arguments: argparse.Namespace) -> None:
    from nekohost.backup import back_up
    from nekohost.backup.contents import SECRETS_NOTICE

    layout = Layout(arguments.data)
    # A host that hangs must not keep its user from a backup.
    saving = threading.Thread(target=_have_history_saved, args=[layout], daemon=True)
    saving.start()
    saving.join(_WAIT_FOR_HOST_SECONDS)
    outcome = back_up(layout, arguments.file)
    print(f"Saved {outcome.files:,} files of {layout.root} in {arguments.file}.\n{SECRETS_NOTICE}")
    _report(outcome, "The backup was written, but lacks what is listed above.")


def run_restore(arguments: argparse.Namespace) -> None:
    from nekohost.backup import restore

    layout = Layout(arguments.data)
    outcome = restore(layout, arguments.file)
    print(f"Restored {outcome.files:,} files into {layout.root}.")
    print("Plugins' libraries are installed again when they first start.")
    _report(outcome, "All was restored but what is listed above.")


def _have_history_saved(layout: Layout) -> None:
    with suppress(HostError, OSError, ValueError):
        if client := Client.find(layout):
            client.request("GET", "/api/history?limit=1")  # A search saves the latest runs first.


def _report(outcome: "Outcome", if_losses: str) -> None:
    sys.stdout.flush()
    for label, lines in (("note", outcome.notes), ("warning", outcome.losses)):
        for line in lines[:_MOST_LINES]:
            print(f"{label}: {printable(line)}".replace("\n", " "), file=sys.stderr)
        if len(lines) > _MOST_LINES:
            print(f"{label}: There are {len(lines) - _MOST_LINES:,} more.", file=sys.stderr)
    if outcome.losses:
        raise HostError(Code.STORAGE_ERROR, if_losses)
