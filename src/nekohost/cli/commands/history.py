"""`nekohost history`. It uses the running host if there is one."""

import argparse
import json
from typing import Any
from urllib.parse import urlencode

from nekohost.cli.client import Client
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import local_time, printable
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

_MAX_RUNS = 1000
_ANSWERERS = {
    "manager": "in the manager",
    "http": "with the host's token",
    "host": "by the application",
    "setting": "by a setting",
}


def register(commands: Commands) -> None:
    command = commands.add(
        "history",
        run,
        "Show who called what, with which arguments, and who approved it.",
        "The newest run comes last.",
    )
    add = command.add_argument
    add("plugin", nargs="?", metavar="PLUGIN", help="only calls to this plugin")
    add("entry", nargs="?", metavar="ENTRY", help="only calls to this entry")
    add("--caller", help="only from this one, such as model, mcp, http, panel or plugin:ID")
    add("--token", metavar="NAME", help="only with this named token")
    add("--approvals", action="store_true", help="only calls that you answered, or were refused")
    add("-n", "--runs", type=int, default=50, help=f"how many; default: 50, at most {_MAX_RUNS}")
    add("--json", action="store_true", help="print everything, as JSON")


def run(arguments: argparse.Namespace) -> None:
    if not 1 <= arguments.runs <= _MAX_RUNS:
        raise HostError(Code.VALIDATION_ERROR, f"-n must be from 1 to {_MAX_RUNS}.")
    layout = Layout(arguments.data)
    given = {
        "plugin_id": arguments.plugin,
        "entry_id": arguments.entry,
        "caller": arguments.caller,
        "token": arguments.token,
        "limit": arguments.runs,
    }
    wanted = {name: value for name, value in given.items() if value}
    categories = ["answered", "refused"] if arguments.approvals else []
    if client := Client.find(layout):
        query = urlencode({**wanted, "category": categories}, doseq=True, errors="replace")
        runs = client.request("GET", f"/api/history?{query}")["runs"]
    else:
        from nekohost.cli.running import run_async

        runs = run_async(_without_a_host(layout, wanted, categories))
    if arguments.json:
        print(json.dumps(runs[::-1], ensure_ascii=False, indent=2))
    else:
        print("\n".join(map(_line, runs[::-1])) or "There are no such runs.")


def _line(run: dict[str, Any]) -> str:
    caller = run["caller"]
    if run["acts_for"] not in (None, caller):
        caller += f" for {run['acts_for']}"
    if run["token"]:
        caller += f" (token {run['token']})"
    outcome = f"{run['status']} ({run['error']})" if run["error"] else run["status"]
    parts = [
        local_time(run["created_at"]),
        caller,
        f"{run['plugin_id']}:{run['entry_id']} {json.dumps(run['args'], ensure_ascii=False)}",
        outcome,
        *([_approval(run["approval"])] if run["approval"] else []),
    ]
    return printable("  ".join(parts)).replace("\n", " ")


def _approval(approval: dict[str, Any]) -> str:
    if approval["by"] == "nobody":
        return "not answered"
    address = f" from {approval['address']}" if approval["address"] else ""
    return f"{'allowed' if approval['allowed'] else 'denied'} {_ANSWERERS[approval['by']]}{address}"


async def _without_a_host(layout: Layout, wanted: dict[str, Any], categories: list[str]) -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.host.calls.history_file import Category, RunFilter
    from nekohost.host.calls.run_views import history_row
    from nekohost.wire.surrogates import well_formed
    from nekohost.wire.values import plain

    chosen = list(map(Category, categories or Category))
    async with idle_host(layout) as host:
        runs = await host.calls.history.search(RunFilter(**well_formed(wanted), categories=chosen))
    return plain(list(map(history_row, runs)))
