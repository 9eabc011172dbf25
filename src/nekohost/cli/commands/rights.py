"""`nekohost rights`, `allow` and `deny`. They use the running host if there is one."""

import argparse
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands, full_path
from nekohost.cli.terminal import printable
from nekohost.support.errors import HostError
from nekohost.support.layout import Layout

_RIGHTS = (
    "network, programs, conversation, model, desktop, read=PATH, write=PATH, env=NAME, "
    "call=PLUGIN or everything"
)
_LEVELS = {
    "sandboxed": "The kernel confines it.",
    "guarded": "Its Python code is guarded. That is no sandbox: native code can get round it.",
    "none": "It is not confined.",
}


def register(commands: Commands) -> None:
    command = commands.add("rights", partial(run, None), "Show what a plugin may do.")
    command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")
    details = "A running plugin has the change at once, and may be restarted for it."
    for action, summary in (("allow", "Give a plugin a right."), ("deny", "Take a right away.")):
        command = commands.add(action, partial(run, action), summary, details)
        command.add_argument("plugin", metavar="PLUGIN", help="the plugin's id")
        command.add_argument("rights", nargs="+", metavar="RIGHT", type=full_right, help=_RIGHTS)


def full_right(right: str) -> str:
    """A path may be typed as any other: with ~, or from the working folder."""
    kind, _, path = right.partition("=")
    if kind not in ("read", "write") or not path or path[1:3] in (":\\", ":/") or path[0] == "/":
        return right
    return f"{kind}={full_path(path)}"


def run(action: str | None, arguments: argparse.Namespace) -> None:
    layout, plugin_id = Layout(arguments.data), arguments.plugin
    if client := Client.find(layout):
        request = ("PATCH", {action: arguments.rights}) if action else ("GET", None)
        view = client.request(request[0], f"/api/plugins/{segment(plugin_id)}/rights", request[1])
    else:
        from nekohost.cli.running import run_async

        view = run_async(_without_a_host(layout, action, arguments))
    print_granted(plugin_id, view["granted"])
    if view["denied"]:
        print(f"You have denied it: {', '.join(each['right'] for each in view['denied'])}")
    for refusal in view["refusals"]:
        print(_tried(refusal))
    if level := view.get("confinement"):
        print(_LEVELS[level])


def warn_of_refusals(client: Client, plugin_id: str) -> None:
    """A plugin may hide a refusal, and report as whole what it did only in part."""
    with suppress(HostError):  # A named token may not read rights.
        view = client.request("GET", f"/api/plugins/{segment(plugin_id)}/rights")
        if unanswered := [each for each in view["refusals"] if not each["was_denied"]]:
            warning = f"warning: {plugin_id} was refused something, so this may be incomplete."
            remedy = f"Answer with `nekohost allow` or `nekohost deny {plugin_id} RIGHT`."
            print(warning, *map(_tried, unanswered), remedy, sep="\n", file=sys.stderr)


def _tried(refusal: dict[str, Any]) -> str:
    return printable(f"It tried to {refusal['attempt']}, and needs {refusal['right']['right']}.")


def print_granted(subject: str, rights: list[dict[str, Any]]) -> None:
    print(f"{subject} may use its own folders{', and:' if rights else ', and nothing else.'}")
    for each in rights:
        hosts = f" It names {', '.join(each['hosts'])}." if each["hosts"] else ""
        reason = f" Its author says: {each['reason']}" if each["reason"] else ""
        line = f"  - {each['description']} ({each['right']}).{hosts}{reason}"
        print(printable(line).replace("\n", " "))


async def _without_a_host(layout: Layout, action: str | None, arguments: argparse.Namespace) -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.host.plugins.rights_views import describe_rights, rights_of
    from nekohost.wire.values import plain

    plugin_id = arguments.plugin
    async with idle_host(layout) as host:
        if action:
            await getattr(host, action)(plugin_id, *arguments.rights)
        if host.plugins.get(plugin_id) or plugin_id not in host.grants:
            return plain(rights_of(host.plugins[plugin_id]))
        rights = host.grants.of(plugin_id)  # Of a folder that an earlier host served.
        lists = {
            name: describe_rights(getattr(rights, name), None) for name in ("granted", "denied")
        }
        return plain({**lists, "refusals": []})
