"""`nekohost config`. It uses the running host if there is one."""

import argparse
import sys
from typing import Any
from urllib.parse import urlencode

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import printable
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout


def register(commands: Commands) -> None:
    command = commands.add(
        "config",
        run,
        "Print a plugin's config, or read or set one key.",
        "A running plugin has the change at once. Example: nekohost config notes notes.limit=20",
    )
    add = command.add_argument
    add("plugin", metavar="PLUGIN", help="the plugin's id")
    add("pair", nargs="?", default="", metavar="KEY[=VALUE]", help="a dotted key, and a new value")
    choose = command.add_mutually_exclusive_group().add_argument
    choose("--unset", action="store_true", help="return KEY to its default")
    choose("--stdin", action="store_true", help="read the value from stdin, as for a secret")


def run(arguments: argparse.Namespace) -> None:
    layout, plugin_id = Layout(arguments.data), arguments.plugin
    key, equals, text = arguments.pair.partition("=")
    key = key.strip()
    if (arguments.unset or arguments.stdin) and (equals or not key):
        raise HostError(Code.VALIDATION_ERROR, "With --unset or --stdin, give a KEY alone.")
    if arguments.stdin:
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace").rstrip("\r\n")
        arguments.pair, arguments.stdin = f"{key}={text}", False  # The command may be run again.
        equals = "="
    change = {"text": text if equals else None} if equals or arguments.unset else None

    if client := Client.find(layout):
        query = urlencode({"key": key}, errors="replace")
        path = f"/api/plugins/{segment(plugin_id)}/config/key?{query}"
        reply = client.request("PUT" if change else "GET", path, change)
    else:
        from nekohost.cli.running import run_async

        reply = run_async(_without_a_host(layout, plugin_id, key, change))

    if change:
        _report(plugin_id, key, reply)
    elif reply["text"] is None:
        message = f"{plugin_id} has no value for {key}. See `nekohost config {plugin_id}`."
        raise HostError(Code.NOT_FOUND, message)
    elif reply["text"] or key:
        print(printable(reply["text"]) if sys.stdout.isatty() else reply["text"])


def _report(plugin_id: str, key: str, reply: dict[str, Any]) -> None:
    if reply["is_new"]:
        print(f"warning: {plugin_id} had no {key} until now. Check its spelling.", file=sys.stderr)
    where = f" in the profile {reply['profile']!r}" if reply["profile"] else ""
    if problem := reply["problem"]:
        message = f"{key} is saved{where}, but {plugin_id} could not take it: {problem['message']}"
        raise HostError(Code.INTERNAL, printable(message))
    print(f"Saved{where}.")


async def _without_a_host(
    layout: Layout, plugin_id: str, key: str, change: dict[str, Any] | None
) -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.host.manifest import MANIFEST_NAME
    from nekohost.host.services.config_keys import change_key, show_key
    from nekohost.wire.values import plain

    async with idle_host(layout) as host:
        if not host.plugins.get(plugin_id) and (record := host.grants.record_of(plugin_id)):
            folder = layout.root / record.root  # An earlier host has served it from there.
            if (folder / MANIFEST_NAME).is_file():
                host.lifecycle.add_folder(folder)
        plugin = host.plugins[plugin_id]
        if change:
            return plain(await change_key(host.configure, plugin, key, change["text"]))
        return plain(await show_key(plugin, key))
