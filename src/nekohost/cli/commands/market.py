"""`nekohost search` and `update`. They use the running host if there is one."""

import argparse
import re
import sys
import textwrap
from typing import Any
from urllib.parse import urlencode

from nekohost.cli.client import Client
from nekohost.cli.commands.install import install_with_consent, print_installed
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import print_json, printable
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout


def register(commands: Commands) -> None:
    command = commands.add("search", search, "Search N.E.K.O's Plugin Market.")
    command.add_argument("words", nargs="*", metavar="TEXT", help="leave it out to list them all")
    command.add_argument("--page", type=int, default=1, help="show later results")
    command.add_argument("--json", action="store_true", help="print the results as JSON")
    summary = "Upgrade plugins from where each came."
    command = commands.add("update", update, summary, "`nekohost rollback` undoes an update.")
    command.add_argument("plugin", nargs="?", metavar="PLUGIN", help="its id (default: all)")
    command.add_argument("--check", action="store_true", help="only say what has an update")
    command.add_argument("--yes", action="store_true", help="accept the updates' new rights")


def search(arguments: argparse.Namespace) -> None:
    found = _search(Layout(arguments.data), " ".join(arguments.words), arguments.page)
    if arguments.json:
        print_json(found)
        return
    for each in found["items"]:
        author = f"by {each['author']}" if each["author"] else ""
        facts = [f"market:{each['slug']}", each["version"] or "(no release)", each["name"], author]
        print(*filter(None, map(_one_line, facts)), sep="  ")
        if description := _one_line(each["description"]):
            print(textwrap.indent(textwrap.fill(description, 92, max_lines=2), "    "))
    if found["page"] > found["pages"] > 0:
        print(f"The last page is {found['pages']}.")
    elif not found["items"]:
        print("Nothing in the Market matches that.")
    else:
        more = f"Page {found['page']} of {found['pages']}: see --page. " * (found["pages"] > 1)
        print(f"\n{more}Install one with `nekohost install market:SLUG`.")


def update(arguments: argparse.Namespace) -> None:
    """One plugin's failure does not hold the others back."""
    layout, failed = Layout(arguments.data), []
    plugins = _check(layout, arguments.plugin)
    for plugin in plugins:
        try:
            _update(layout, plugin, only_check=arguments.check, accept=arguments.yes)
        except HostError as error:
            if arguments.plugin:
                raise
            failed.append(plugin["plugin_id"])
            print(printable(f"{error.traceback}{failed[-1]}: {error.message}"), file=sys.stderr)
    if not plugins:
        print("No plugin is installed.")
    if failed:
        undone = "checked" if arguments.check else "updated"
        raise HostError(Code.CONFLICT, f"These could not be {undone}: {', '.join(failed)}.")


def _update(layout: Layout, plugin: dict[str, Any], *, only_check: bool, accept: bool) -> None:
    name, origin = f"{plugin['plugin_id']} {plugin['version']}", plugin["origin"]
    if problem := plugin["problem"]:
        raise HostError(Code.parse(problem["code"]), problem["message"])
    if origin is None or origin["kind"] == "file":
        news = "came from a file or a folder, so it has no updates."
    elif plugin["update"] is None:
        news = "is up to date."
    else:
        revision = re.sub(r"^([0-9a-f]{7})[0-9a-f]{33,}$", r"commit \1", plugin["update"])
        news = f"has an update: {revision}, from {origin['source']}"
    print(_one_line(f"{name} {news}"), flush=True)
    if plugin["update"] is not None and not only_check:
        for each in install_with_consent(layout, {"update": plugin["plugin_id"]}, accept=accept):
            print_installed(each)


def _search(layout: Layout, text: str, page: int) -> Any:
    if page < 1:
        raise HostError(Code.VALIDATION_ERROR, "--page must be 1 or more.")
    if client := Client.find(layout):
        query = urlencode({"q": text, "page": page}, errors="replace")
        return client.request("GET", f"/api/market?{query}")
    from nekohost.cli.running import run_async
    from nekohost.host.install.sources import market
    from nekohost.wire.values import plain

    return plain(run_async(market.search(text, page)))


def _check(layout: Layout, plugin_id: str | None) -> Any:
    if client := Client.find(layout):
        query = urlencode({"plugin_id": plugin_id} if plugin_id else {}, errors="replace")
        return client.request("POST", f"/api/updates/check?{query}")["plugins"]
    from nekohost.cli.idle_host import idle_host
    from nekohost.cli.running import run_async
    from nekohost.host.install.updates import check_for_updates
    from nekohost.wire.values import plain

    async def check() -> object:
        async with idle_host(layout):
            pass  # Opening it finishes a change that was killed half way.
        return await check_for_updates(layout, plugin_id)

    return plain(run_async(check()))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
