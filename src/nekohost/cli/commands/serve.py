"""`nekohost serve`."""

import argparse
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from nekohost.cli.commands.sign_in import open_browser, sign_in_link
from nekohost.cli.debugging import add_debug_port, debugging, start_debugged
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import local_time, print_text
from nekohost.support.errors import Code, HostError

if TYPE_CHECKING:
    from nekohost.host import Plugin

DEFAULT_PORT = 48916


def register(commands: Commands) -> None:
    command = commands.add(
        "serve",
        run,
        "Run the plugins, and serve the manager and the HTTP API.",
        "It serves the installed plugins and each PATH, to this machine only unless you say more.",
    )
    command.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a plugin, which always starts, or a folder of plugins, where auto_start decides",
    )
    add = command.add_argument
    add("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s; 0 picks a free one")
    add(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="also listen on this IP address; 0.0.0.0 is all of this machine's",
    )
    add("--public-url", metavar="URL", help="where browsers find the host, as behind a TLS proxy")
    add("--trusted-network", action="store_true", help="let tokens cross the network unencrypted")
    add("--examples", action="store_true", help="also serve the example plugins")
    add("--reload", action="store_true", help="restart a plugin when one of its files is saved")
    add("--debug", metavar="PLUGIN", help="have this plugin wait for an editor's debugger")
    add_debug_port(command)
    add("--no-browser", action="store_true", help="do not open the manager")
    add("--nats", metavar="URL", help="also serve the plugins of nodes on this NATS server")
    add("--mcp-servers", type=Path, metavar="FILE", help="an mcpServers file to serve as plugins")
    add("--while-used", action="store_true", help="end once nothing is connected any more")


def run(arguments: argparse.Namespace) -> None:
    from nekohost.cli.attaching import LOST_THE_RACE
    from nekohost.cli.running import run_async

    gc.disable()  # Until the host is open: nearly all that its imports make is to be kept.
    try:
        with suppress(KeyboardInterrupt):
            run_async(_serve(arguments))
    except HostError as error:
        if error.code != Code.CONFLICT:
            raise
        if arguments.while_used:
            raise SystemExit(LOST_THE_RACE) from error
        raise HostError(Code.CONFLICT, _running_already(arguments.data) or error.message) from error


async def _serve(arguments: argparse.Namespace) -> None:
    import asyncio
    import threading

    from nekohost.app import AppOptions, running_app
    from nekohost.cli.attaching import until_unused
    from nekohost.host import Host
    from nekohost.server.exposure import Exposure

    exposure = Exposure(arguments.host, arguments.public_url, trusted=arguments.trusted_network)
    host = Host(*arguments.paths, data=arguments.data)
    if arguments.examples:
        host.paths.fallback.append(_examples())
    options = AppOptions(
        port=arguments.port,
        exposure=exposure,
        mcp_servers=arguments.mcp_servers,
        nats_url=arguments.nats or os.environ.get("NEKOHOST_NATS_URL"),
        reload_on_save=arguments.reload,
    )
    debugger = debugging(host, arguments.debug, arguments.debug_port)
    async with debugger, running_app(host, options) as address:
        gc.freeze()
        gc.enable()
        start_debugged(host, arguments.debug)
        where = await asyncio.to_thread(_where, address.port, arguments.data, sys.stdout)
        print(f"nekohost is serving {where}\nData is in {host.layout.root}", flush=True)
        if public := exposure.url_for_others(address.port):
            print(f"Other machines find it at {public}/", flush=True)
        if not (exposure.address.is_loopback or exposure.trusted):
            print("Without --trusted-network, the proxy must be on this machine.", flush=True)
        if not arguments.no_browser:
            threading.Thread(target=open_browser, args=[arguments.data], daemon=True).start()
        printer = StatusPrinter()
        with host.signals.plugin_changed.connected(printer.show):
            for plugin in host.plugins:
                printer.show(plugin)
            await host.ready()
            gc.freeze()  # The plugins' records last too, so no collection need walk them again.
            if not (len(host.plugins) or options.nats_url):
                advice = "Try --examples, or `nekohost install`."
                print(f"There are no plugins yet. {advice}", flush=True)
            await (until_unused(address.port) if arguments.while_used else asyncio.Future())


class StatusPrinter:
    """Prints a line when a plugin comes up or fails, and as its libraries are installed."""

    def __init__(self) -> None:
        self._last: dict[str, str] = {}

    def show(self, plugin: "Plugin") -> None:
        problem = f": {plugin.problem.message}" if plugin.problem else ""
        line = f"{plugin.id}: {plugin.status}{problem}"
        is_news = self._last.get(plugin.id) != line
        self._last[plugin.id] = line
        if is_news and (problem or plugin.status not in ("starting", "stopping")):
            print_text(local_time(), line)


def _where(port: int, data: str | None, output: TextIO) -> str:
    """Only a terminal gets a link that signs in: other output may be a service's journal."""
    if output.isatty():
        return sign_in_link(data)
    return f"http://127.0.0.1:{port}/\nRun `nekohost open` to sign a browser in."


def _running_already(data: str | None) -> str | None:
    """An MCP client may have started a host that the user has never seen."""
    from nekohost.cli.client import Client
    from nekohost.support.layout import Layout

    client = Client.find(layout := Layout(data))
    if client is None:
        return None
    return (
        f"Another host is using {layout.root}. Stop it, or choose another --data and --port.\n"
        f"The running host is at {_where(client.port, data, sys.stderr)}"
    )


def _examples() -> Path:
    package = Path(__file__).parents[2]
    in_a_checkout = not (package / "examples").is_dir()
    return package.parents[1] / "examples" if in_a_checkout else package / "examples"
