"""What the parsers of all `nekohost` commands share."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parser = parser
        self._commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(
        self, name: str, run: Callable[[argparse.Namespace], None], summary: str, details: str = ""
    ) -> argparse.ArgumentParser:
        """`run` reports a failure by raising `HostError`."""
        command = self._commands.add_parser(name, help=summary, description=f"{summary} {details}")
        command.add_argument(
            "--data",
            metavar="DIR",
            help="the folder of installed plugins, config, storage and logs (default: your own)",
        )
        command.set_defaults(run=run)
        return command

    def parse(self, argv: Sequence[str]) -> argparse.Namespace:
        """Options may stand anywhere among a command's other arguments."""
        if argv and (command := self._commands.choices.get(argv[0])):
            return command.parse_intermixed_args(argv[1:])
        return self._parser.parse_args(argv or ["--help"])


def full_path(typed: str) -> Path:
    """As a shell would, it leaves a ~ that names no user as it is."""
    return Path(os.path.expanduser(typed)).absolute()  # noqa: PTH111


def names_a_folder(plugin: str) -> bool:
    """Whether a PLUGIN argument is the path of a plugin's folder, or of its manifest."""
    path = Path(plugin)
    return (path if path.name == "plugin.toml" else path / "plugin.toml").is_file()
