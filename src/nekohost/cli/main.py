"""The `nekohost` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from nekohost.cli.client import HostHasStartedError
from nekohost.cli.commands import (
    backup,
    bridge,
    call,
    chat,
    config,
    control,
    history,
    install,
    listing,
    logs,
    market,
    mcp,
    mcp_servers,
    node,
    rights,
    serve,
    sign_in,
    tokens,
)
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import printable
from nekohost.support.errors import HostError
from nekohost.support.version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="nekohost",
        description="Run N.E.K.O plugins. Try `nekohost serve --examples`.",
        epilog="`nekohost COMMAND --help` explains a command. Authors: see `neko-plugin --help`.",
    )
    parser.add_argument("--version", action="version", version=f"nekohost {__version__}")
    commands = Commands(parser)
    for module in (
        serve,
        sign_in,
        call,
        listing,
        control,
        config,
        logs,
        history,
        backup,
        install,
        market,
        rights,
        tokens,
        chat,
        mcp,
        mcp_servers,
        bridge,
        node,
    ):
        module.register(commands)
    arguments = commands.parse(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows is not UTF-8 by default.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(arguments)
        sys.stdout.flush()
    except HostError as error:
        print(printable(f"{error.traceback}error: {error.message}"), file=sys.stderr)
        return 1
    except BrokenPipeError:  # As in `nekohost logs x | head`. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(arguments: argparse.Namespace) -> None:
    while True:
        with suppress(HostHasStartedError):
            arguments.run(arguments)
            return
