"""`nekohost install`, `rollback` and `uninstall`. They use the running host if there is one."""

import argparse
import json
import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from nekohost.cli.client import Client, segment
from nekohost.cli.commands.rights import print_granted
from nekohost.cli.parsing import Commands, full_path
from nekohost.cli.terminal import print_text, printable, user_agrees
from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import is_locked
from nekohost.support.layout import Layout

if TYPE_CHECKING:
    from nekohost.host.install.installer import Installer

_REMOTE = re.compile(r"market:|git[+@]|[a-z]{2,}://|(www\.)?github\.com/", re.IGNORECASE)
_PROGRESS_WIDTH = 32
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
        "source",
        metavar="SOURCE",
        help="a .neko-plugin, .neko-bundle, zip or folder, a package's URL, git+URL[@ref], "
        "a GitHub repository's address, or market:SLUG",
    )
    command.add_argument("--yes", action="store_true", help="accept an upgrade's new rights")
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
    layout, source = Layout(arguments.data), arguments.source
    path = full_path(source)
    is_here = os.path.exists(path)  # noqa: PTH110 - It never raises.
    if not is_here and re.fullmatch(r"[\w-]+", source):
        message = f"There is no package, zip or folder at {path}."
        raise HostError(Code.NOT_FOUND, f"{message} For the Market's, install market:{source}.")
    is_remote = _REMOTE.match(source.strip()) and not is_here
    offer = {"source": source} if is_remote else {"path": os.path.realpath(path)}
    for plugin in install_with_consent(layout, offer, accept=arguments.yes):
        print_installed(plugin)
        print(f"Change that with `nekohost allow` or `nekohost deny {plugin['plugin_id']} RIGHT`.")
        if plugin["restarted"]:
            print("It is running on the new code.")
        elif is_locked(layout):
            print(f"Run it with `nekohost start {plugin['plugin_id']}`.")
        else:
            print(f"Run it with `nekohost serve`, then `nekohost start {plugin['plugin_id']}`.")


def install_with_consent(layout: Layout, offer: dict[str, str], *, accept: bool) -> Any:
    """`offer` has a `path`, a `source` or an `update`. It asks about new rights, if it can."""
    try:
        return _install(layout, offer, accept_rights=accept)
    except HostError as error:
        is_a_question = error.code == Code.PLUGIN_UPGRADE_NEEDS_RIGHTS
        if not (is_a_question and user_agrees(f"{printable(error.message)}\nAccept now?")):
            raise
        pin = {} if "path" in offer else {"sha256": error.details}
    return _install(layout, offer | pin, accept_rights=True)


def print_installed(plugin: dict[str, Any]) -> None:
    print_text(_DONE[plugin["action"]].format_map(plugin), *plugin["notes"], sep="\n")
    print_granted("It", plugin["rights"])
    if plugin["may_ask_for"]:
        print(f"It may later ask for: {', '.join(it['kind'] for it in plugin['may_ask_for'])}")


def roll_back(arguments: argparse.Namespace) -> None:
    layout, plugin_id = Layout(arguments.data), arguments.plugin
    if client := Client.find(layout):
        done = client.request("POST", f"/api/plugins/{segment(plugin_id)}/rollback")
    else:
        done = _with_idle_host(layout, lambda installer: installer.roll_back(plugin_id))
    print_text(done["message"])


def uninstall(arguments: argparse.Namespace) -> None:
    layout, plugin_id, remove_data = Layout(arguments.data), arguments.plugin, arguments.remove_data
    if client := Client.find(layout):
        done = client.request("DELETE", f"/plugin/{segment(plugin_id)}?remove_data={remove_data}")
    else:
        done = _with_idle_host(layout, lambda it: it.uninstall(plugin_id, remove_data=remove_data))
    if done["left_behind"]:
        raise HostError(Code.STORAGE_ERROR, done["message"])
    print_text(done["message"])


def _with_idle_host(layout: Layout, change: "Callable[[Installer], Awaitable[object]]") -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.cli.running import run_async

    async def run() -> object:
        async with idle_host(layout) as host:
            return await change(host.installer)

    return vars(run_async(run()))


def _install(layout: Layout, offer: dict[str, str], *, accept_rights: bool) -> Any:
    if client := Client.find(layout):
        return _install_through(client, offer, accept_rights)
    from nekohost.cli.idle_host import install_alone
    from nekohost.cli.running import run_async
    from nekohost.host.install.downloads import Update, downloaded
    from nekohost.wire.values import plain

    async def run() -> object:
        install = partial(install_alone, layout, report=_show, accept_rights=accept_rights)
        if "path" in offer:
            return await install(Path(offer["path"]))
        source = offer.get("source") or Update(offer["update"])
        async with downloaded(layout, source, _show, sha256=offer.get("sha256")) as download:
            return await install(download)

    return plain(run_async(run()))


def _install_through(client: Client, offer: dict[str, str], accept_rights: bool) -> Any:
    options = {**offer, "progress": True, "accept_rights": accept_rights}
    query = urlencode(options, errors="replace")
    with suppress(OSError, HTTPException):
        for line in client.open("POST", f"/api/packages/install?{query}"):
            match json.loads(line):
                case {"progress": progress}:
                    _show(progress)
                case {"installed": list(installed)}:
                    return installed
                case {"error": error}:
                    code, message = Code.parse(error["code"]), error["message"]
                    raise HostError(code, message, error["sha256"], error["traceback"])
    raise HostError(Code.NOT_READY, "The host stopped before it had finished. Install again.")


def _show(progress: str) -> None:
    """In a terminal, the next line takes the place of a download's."""
    is_terminal = sys.stdout.isatty()
    end = "\r" if is_terminal and progress.startswith("Downloading:") else "\n"
    print(printable(progress).ljust(_PROGRESS_WIDTH if is_terminal else 0), end=end, flush=True)
