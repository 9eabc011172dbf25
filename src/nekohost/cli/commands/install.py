"""`nekohost install`, `rollback` and `uninstall`. They use the running host if there is one."""

import argparse
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

if TYPE_CHECKING:
    from nekohost.host.install.installer import Installer

_TRUST = (
    "An enabled plugin runs with your rights, and can read your conversations and screen frames. "
    "Its page in the manager can deny it those."
)
_DONE = {
    "install": "Installed {plugin_id} {version}.",
    "reinstall": "Reinstalled {plugin_id} {version}.",
    "upgrade": "Upgraded {plugin_id} from {previous_version} to {version}.",
    "downgrade": "Downgraded {plugin_id} from {previous_version} to {version}.",
}


def register(commands: Commands) -> None:
    details = "It prepares the libraries and runs none of the code. Config and data are kept."
    command = commands.add("install", install, "Install or upgrade a plugin.", details)
    command.add_argument(
        "path", metavar="PATH", type=Path, help="a .neko-plugin, .neko-bundle, zip or folder"
    )
    summary = "Return a plugin to the version before its last upgrade."
    details = "Its config and data go back too. The newer ones are kept aside, and not deleted."
    command = commands.add("rollback", roll_back, summary, details)
    command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")
    command = commands.add("uninstall", uninstall, "Stop and remove an installed plugin.")
    command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")
    command.add_argument(
        "--remove-data", action="store_true", help="also delete its config and data, for good"
    )


def install(arguments: argparse.Namespace) -> None:
    layout, source = Layout(arguments.data), arguments.path.expanduser().resolve()
    client = Client.find(layout)
    for plugin in _install_through(client, source) if client else _install_alone(layout, source):
        print(_DONE[plugin["action"]].format_map(plugin), *plugin["notes"], sep="\n")
        if plugin["restarted"]:
            print("It is running on the new code.")
        elif client:
            print(f"Run it with `nekohost start {plugin['plugin_id']}`.")
        else:
            print(f"Run it with `nekohost serve`, then `nekohost start {plugin['plugin_id']}`.")
    print(_TRUST)


def roll_back(arguments: argparse.Namespace) -> None:
    layout, plugin_id = Layout(arguments.data), arguments.plugin
    if client := Client.find(layout):
        done = client.request("POST", f"/api/plugins/{segment(plugin_id)}/rollback")
    else:
        done = _with_idle_host(layout, lambda installer: installer.roll_back(plugin_id))
    print(done["message"])


def uninstall(arguments: argparse.Namespace) -> None:
    layout, plugin_id, remove_data = Layout(arguments.data), arguments.plugin, arguments.remove_data
    if client := Client.find(layout):
        done = client.request("DELETE", f"/plugin/{segment(plugin_id)}?remove_data={remove_data}")
    else:
        done = _with_idle_host(layout, lambda it: it.uninstall(plugin_id, remove_data=remove_data))
    if done["left_behind"]:
        raise HostError(Code.STORAGE_ERROR, done["message"])
    print(done["message"])


def _with_idle_host(layout: Layout, change: "Callable[[Installer], Awaitable[object]]") -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.cli.running import run_async

    async def run() -> object:
        async with idle_host(layout) as host:
            return await change(host.installer)

    return vars(run_async(run()))


def _install_alone(layout: Layout, source: Path) -> list[dict[str, Any]]:
    from nekohost.cli.idle_host import install_alone
    from nekohost.cli.running import run_async

    return list(map(vars, run_async(install_alone(layout, source, _show))))


def _install_through(client: Client, source: Path) -> list[dict[str, Any]]:
    query = urlencode({"path": source, "progress": True}, errors="replace")
    with suppress(OSError, HTTPException):
        for line in client.open("POST", f"/api/packages/install?{query}"):
            match json.loads(line):
                case {"progress": progress}:
                    _show(progress)
                case {"installed": list(installed)}:
                    return installed
                case {"error": error}:
                    raise HostError(Code.parse(error.pop("code")), **error)
    raise HostError(Code.NOT_READY, "The host stopped before it had finished. Install again.")


def _show(progress: str) -> None:
    print(progress, flush=True)
