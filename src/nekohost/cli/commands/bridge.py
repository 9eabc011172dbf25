"""`nekohost bridge`."""

import argparse
import json
import sys
from pathlib import Path

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands, full_path
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

NEKO_PORT = 48916


def register(commands: Commands) -> None:
    command = commands.add(
        "bridge",
        run,
        "Build the plugin with which N.E.K.O uses the running host's plugins.",
        "Without --output, it tells whether N.E.K.O is connected.",
    )
    command.add_argument(
        "-o", "--output", metavar="FILE", help="such as nekohost_bridge.neko-plugin; keep it secret"
    )
    command.add_argument(
        "--url", help="where N.E.K.O reaches this host (default: its public URL, or else 127.0.0.1)"
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.url and not arguments.output:
        raise HostError(Code.VALIDATION_ERROR, "--url goes into a package. Add --output FILE.")
    client = Client.require(Layout(arguments.data))
    if arguments.output:
        _build(client, full_path(arguments.output), arguments.url)
    else:
        _show_status(client)


def _build(client: Client, output: Path, url: str | None) -> None:
    from nekohost.support.files import write_atomically

    reply = client.open("POST", "/api/bridge-packages", json.dumps({"url": url}).encode())
    content, name = reply.read(), reply.getheader("X-Token-Name", "")
    url = reply.getheader("X-Host-Url")
    try:
        write_atomically(output, content)
    except HostError:
        client.request("DELETE", f"/api/tokens/{segment(name)}")
        raise
    print(f"Wrote {output}, paired with {url}. Install it in N.E.K.O.")
    print("Keep it secret: whoever has it can call your plugins and read their messages.")
    print(f"To end the pairing, run `nekohost token revoke {name}`.")
    if output.suffix != ".neko-plugin":
        print("warning: N.E.K.O installs only a file named *.neko-plugin.", file=sys.stderr)
    if url == f"http://127.0.0.1:{NEKO_PORT}":
        advice = "Serve with `--port 48930`; the plugin will follow."
        print(f"warning: N.E.K.O wants port {NEKO_PORT} for itself. {advice}", file=sys.stderr)


def _show_status(client: Client) -> None:
    status = client.request("GET", "/api/bridge")
    if status["state"] == "off":
        print("No N.E.K.O is connected. `nekohost bridge --output FILE` builds its plugin.")
        return
    if status["state"] == "connected":
        print(f"N.E.K.O is connected, and has {status['offers']} entries and tools.")
    else:
        print(f"N.E.K.O has gone. Messages that wait for its return: {status['held']}")
    print(f"Token: {status['token']}")
    if status["missing"]:
        print(f"This N.E.K.O lacks: {', '.join(status['missing']).replace('_', ' ')}")
