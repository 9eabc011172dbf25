"""`nekohost mcp-servers`, `mcp-login` and `mcp-logout`."""

import argparse
import sys
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import print_text
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

_SIGN_IN_SECONDS = 600
_POLL_SECONDS = 0.2
_SIGN_IN_NOTES = {"needed": ", needs a sign-in", "done": ", signed in"}


def register(commands: Commands) -> None:
    command = commands.add(
        "mcp-servers", show, "List the MCP servers that the running host has as plugins."
    )
    command.add_argument("--reload", action="store_true", help="first follow changes to their file")
    login = commands.add(
        "mcp-login",
        log_in,
        "Sign in to an MCP server, in a browser.",
        "The host keeps the tokens, and refreshes them.",
    )
    login.add_argument("--no-browser", action="store_true", help="only print the link")
    logout = commands.add("mcp-logout", log_out, "Revoke and delete an MCP server's tokens.")
    for command in (login, logout):
        command.add_argument("server", metavar="SERVER", help="its name in the file of servers")


def show(arguments: argparse.Namespace) -> None:
    client = Client.require(Layout(arguments.data))
    if arguments.reload:
        for server in client.request("POST", "/api/mcp-servers/reload")["servers"]:
            _status(client, server["plugin_id"], settled=True)
    listing = client.request("GET", "/api/mcp-servers")
    for server in listing["servers"]:
        status, problem = _status(client, server["plugin_id"], settled=False)
        status = "disabled" if server["entry"].get("disabled") else status
        print(f"{server['name']}: {status}{_SIGN_IN_NOTES.get(server['sign_in'], '')}")
        if problem:
            print_text(f"  {problem}")
    if not listing["servers"]:
        print(f"There are none. Add one in the manager, or in {listing['file']}.")


def log_in(arguments: argparse.Namespace) -> None:
    client, name = Client.require(Layout(arguments.data)), arguments.server
    attempt = client.request("POST", f"/api/mcp-sign-ins/{segment(name)}")
    print(f"Sign in at {attempt['url']}")
    print("If the browser then cannot reach this host, paste its address here.", flush=True)
    threading.Thread(target=_pass_on_pasted, args=[arguments.data], daemon=True).start()
    if not arguments.no_browser:
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[attempt["url"]], daemon=True).start()
    deadline = time.monotonic() + _SIGN_IN_SECONDS
    while not client.request("GET", f"/api/mcp-sign-ins?state={attempt['state']}")["is_over"]:
        if time.monotonic() > deadline:
            raise HostError(Code.TIMEOUT, "Nobody signed in within ten minutes.")
        time.sleep(_POLL_SECONDS)
    servers = client.request("GET", "/api/mcp-servers")["servers"]
    plugin_id = next((each["plugin_id"] for each in servers if each["name"] == name), None)
    status, problem = _status(client, plugin_id, settled=True)
    if problem:
        raise HostError(Code.PLUGIN_START_FAILED, f"Signed in, but {name} does not run. {problem}")
    print(f"Signed in. {name} is {status}.")


def log_out(arguments: argparse.Namespace) -> None:
    client = Client.require(Layout(arguments.data))
    client.request("DELETE", f"/api/mcp-sign-ins/{segment(arguments.server)}")
    print(f"Signed out of {arguments.server}.")


def _status(client: Client, plugin_id: str | None, *, settled: bool) -> tuple[str, str]:
    """Also its problem, if it has one."""
    if plugin_id is None:
        return "not loaded", ""
    plugin = client.request("GET", f"/api/plugins/{plugin_id}?settled={settled}")
    return plugin["status"], (plugin.get("problem") or {}).get("message", "")


def _pass_on_pasted(data: str | None) -> None:
    """It reads below `sys.stdin`, whose lock would keep the interpreter from ending."""
    with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as typed:
        for line in typed:
            try:
                address = urlsplit(line.decode().strip())
                if not address.path.startswith("/mcp-sign-in/"):
                    raise ValueError("It has /mcp-sign-in/ in it.")
                Client.require(Layout(data)).open("GET", f"{address.path}?{address.query}")
            except (ValueError, HostError) as error:
                print(f"That address does not sign in. {error}", file=sys.stderr)
