"""`nekohost start`, `stop` and `reload`."""

import argparse
from functools import partial

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import print_text
from nekohost.support.layout import Layout

_ACTIONS = {
    "start": ("Start a plugin on the running host.", "From now on it starts with the host."),
    "stop": ("Stop a plugin and its child processes.", "It no longer starts with the host."),
    "reload": ("Restart a plugin on the code that is now on disk.", "Calls meanwhile wait."),
}


def register(commands: Commands) -> None:
    for action, (summary, details) in _ACTIONS.items():
        command = commands.add(action, partial(run, action), summary, details)
        command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")


def run(action: str, arguments: argparse.Namespace) -> None:
    client = Client.require(Layout(arguments.data))
    print_text(client.request("POST", f"/plugin/{segment(arguments.plugin)}/{action}")["message"])
