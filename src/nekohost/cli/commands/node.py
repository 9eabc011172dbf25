"""`nekohost node`."""

import argparse
import os
from contextlib import suppress

from nekohost.cli.commands.serve import StatusPrinter
from nekohost.cli.parsing import Commands
from nekohost.support.errors import Code, HostError


def register(commands: Commands) -> None:
    command = commands.add(
        "node",
        run,
        "Run plugins for a host on another machine.",
        "It keeps trying until NATS and the host are there. NEKOHOST_NATS_CREDS may name a "
        "credentials file, and NEKOHOST_NATS_CA the certificate that signed the server's.",
    )
    add = command.add_argument
    add("paths", nargs="+", metavar="PATH", help="a plugin, or a folder of plugins")
    add("--nats", metavar="URL", help="tls://SECRET@host:port (default: NEKOHOST_NATS_URL)")
    add("--name", help="how the host labels these plugins (default: this machine's name)")
    add("--replica", action="store_true", help="share the plugins' calls with other such nodes")


def run(arguments: argparse.Namespace) -> None:
    from nekohost.cli.running import run_async

    url = arguments.nats or os.environ.get("NEKOHOST_NATS_URL")
    if not url:
        raise HostError(Code.VALIDATION_ERROR, "Name the NATS server: --nats or NEKOHOST_NATS_URL.")
    with suppress(KeyboardInterrupt):
        run_async(_serve(arguments, url))


async def _serve(arguments: argparse.Namespace, url: str) -> None:
    from nekohost.cluster import Node

    node = Node(
        *arguments.paths,
        url=url,
        data=arguments.data,
        name=arguments.name,
        replica=arguments.replica,
    )
    print(f"Node '{node.name}' is looking for the host.\nData is in {node.layout.root}", flush=True)
    with node.plugin_changed.connected(StatusPrinter().show):
        await node.run()
