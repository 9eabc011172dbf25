"""`nekohost call`."""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from nekohost.cli.client import Client, segment
from nekohost.cli.commands.rights import full_right, warn_of_refusals
from nekohost.cli.debugging import add_debug_port
from nekohost.cli.parsing import Commands, names_a_folder
from nekohost.cli.terminal import print_json, printable
from nekohost.support.coercion import allowed_types, from_text, properties_of
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout


def register(commands: Commands) -> None:
    command = commands.add(
        "call",
        run,
        "Call an entry and print its data as JSON.",
        "Example: nekohost call hello greet name=Ada times=2",
    )
    command.add_argument(
        "plugin",
        metavar="PLUGIN",
        help="an id on the running host, or a plugin's folder to run on a temporary host "
        "(with scratch data, unless --data is given), whose log goes to stderr",
    )
    command.add_argument("entry", metavar="ENTRY", help="see `nekohost list PLUGIN`")
    command.add_argument(
        "pairs",
        nargs="*",
        default=[],
        metavar="KEY=VALUE",
        help="text where the entry takes text, and JSON where it takes anything else",
    )
    command.add_argument(
        "--allow",
        metavar="RIGHT",
        type=full_right,
        action="append",
        default=[],
        help="give a folder's plugin this right, as `nekohost allow` does",
    )
    about = "wait for an editor's debugger to attach to a folder's plugin, and time nothing out"
    command.add_argument("--debug", action="store_true", help=about)
    add_debug_port(command)


def run(arguments: argparse.Namespace) -> None:
    envelope = _call(arguments)
    if not envelope["success"]:
        error = envelope["error"] if isinstance(envelope["error"], dict) else {}
        message = error.get("message") or envelope.get("message") or envelope["error"]
        raise HostError(
            Code.parse(error.get("code")), str(message), traceback=error.get("traceback", "")
        )
    print_json(envelope["data"], indent=2 if sys.stdout.isatty() else None)


def _call(arguments: argparse.Namespace) -> Any:
    name = arguments.plugin
    if arguments.debug and not names_a_folder(name):
        advice = f"For a plugin on the host, start that with `nekohost serve --debug {name}`."
        raise HostError(Code.VALIDATION_ERROR, f"--debug is for a plugin's folder. {advice}")
    if Path(name).name == name and not arguments.debug:  # An id wins over a folder of that name.
        try:
            client = Client.require(Layout(arguments.data))
            plugin = client.request("GET", f"/api/plugins/{segment(name)}?settled=true")
        except HostError:
            if not names_a_folder(name):
                raise
        else:
            if arguments.allow:
                advice = f"For a plugin on the host, run `nekohost allow {name} RIGHT`."
                raise HostError(Code.VALIDATION_ERROR, f"--allow is for a folder. {advice}")
            path = f"/api/call/{segment(name)}/{segment(arguments.entry)}"
            envelope = client.request("POST", path, _entry_arguments(plugin, arguments))
            if envelope["success"]:
                warn_of_refusals(client, name)
            return envelope
    if not names_a_folder(name):
        raise HostError(Code.NOT_FOUND, f"{name} is not a plugin's folder: it has no plugin.toml.")
    from nekohost.cli.running import run_async

    return run_async(_call_folder(arguments))


async def _call_folder(arguments: argparse.Namespace) -> Any:
    from nekohost.cli.folder_host import running_alone, show
    from nekohost.host import Run
    from nekohost.host.calls import run_views
    from nekohost.host.calls.callers import CLI
    from nekohost.host.plugins.plugin_views import describe
    from nekohost.host.services.debugging.terminal import Terminal
    from nekohost.wire.values import plain, to_json

    async with running_alone(
        arguments.plugin,
        arguments.data,
        arguments.allow,
        debug_port=arguments.debug_port if arguments.debug else None,
        terminal=Terminal(show),
    ) as (host, plugin):
        args = _entry_arguments(plain(describe(plugin)), arguments)
        run = await host.calls.perform(Run(plugin.id, arguments.entry, args, caller=CLI))
    if run.error:
        run.error.traceback = ""  # The log has shown it.
    return json.loads(to_json(run_views.envelope(run)))


def _entry_arguments(plugin: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Any]:
    entry = next((each for each in plugin["entries"] if each["id"] == arguments.entry), None)
    properties = properties_of(entry["input_schema"]) if entry else {}
    args = {}
    for pair in arguments.pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise HostError(Code.VALIDATION_ERROR, f"Write the argument {pair!r} as KEY=VALUE.")
        if properties and name not in properties and name != "_ctx":
            known = printable(", ".join(properties))
            print(f"warning: {arguments.entry} declares {known}, not {name}.", file=sys.stderr)
        args[name] = from_text(name, text, properties.get(name))
        if not allowed_types(properties.get(name)):
            with suppress(ValueError, RecursionError):  # With no type to go by, JSON is JSON.
                args[name] = json.loads(text)
    return args
