"""`nekohost list`."""

import argparse
import json
from typing import Any

from nekohost.cli.client import Client
from nekohost.cli.parsing import Commands, names_a_folder
from nekohost.cli.terminal import print_json, print_text
from nekohost.support.coercion import allowed_types, properties_of
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout


def register(commands: Commands) -> None:
    command = commands.add(
        "list",
        run,
        "List the plugins and their entries.",
        "With no host running, it lists the installed plugins.",
    )
    command.add_argument(
        "plugin",
        nargs="?",
        metavar="PLUGIN",
        help="describe its entries: an id, or a folder to run",
    )
    command.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(arguments: argparse.Namespace) -> None:
    layout, name = Layout(arguments.data), arguments.plugin
    plugins = _plugins(layout, summary=not (name or arguments.json))
    if name:
        plugins = [each for each in plugins if each["id"] == name] or [_in_folder(name)]
    if arguments.json:
        print_json(plugins)
    elif arguments.plugin:
        _print_table(plugins)
        _print_origin(plugins[0].get("origin"))
        _print_entries(plugins[0])
    elif plugins:
        _print_table(plugins)
    else:
        print("There are no plugins. Add one with `nekohost install`.")


def _plugins(layout: Layout, *, summary: bool) -> Any:
    if client := Client.find(layout):
        plugins = client.request("GET", f"/plugins?summary={summary}")["plugins"]
        origins = [] if summary else client.request("GET", "/api/origins")["plugins"]
    else:
        from nekohost.cli.running import run_async

        plugins, origins = run_async(_installed(layout))
    origin_of = {each["plugin_id"]: each["origin"] for each in origins}
    return [{**each, "origin": origin_of.get(each["id"])} for each in plugins]


async def _installed(layout: Layout) -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.host.install.updates import list_origins
    from nekohost.host.plugins.plugin_views import describe
    from nekohost.wire.values import plain

    async with idle_host(layout) as host:
        previous = host.installer.previous_version
        plugins = [describe(each, previous_version=previous(each)) for each in host.plugins]
        return plain([plugins, list_origins(layout)])


def _in_folder(folder: str) -> Any:
    """Entries are known only from a start, so this runs the plugin, away from the user's data."""
    if not names_a_folder(folder):
        raise HostError(Code.NOT_FOUND, f"There is no plugin {folder!r}.")
    from nekohost.cli.folder_host import running_alone
    from nekohost.cli.running import run_async
    from nekohost.host.plugins.plugin_views import describe
    from nekohost.wire.values import plain

    async def described() -> Any:
        async with running_alone(folder, data=None) as (_, plugin):
            return plain(describe(plugin))

    return run_async(described())


def _print_table(plugins: list[dict[str, Any]]) -> None:
    rows = [
        ("PLUGIN", "VERSION", "STATUS"),
        *((p["id"], p["version"], _status(p)) for p in plugins),
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for row, last in zip(rows, ["ENTRIES", *map(_entries_or_problem, plugins)], strict=True):
        print_text(*map(str.ljust, row, widths), last, sep="  ")


def _status(plugin: dict[str, Any]) -> str:
    return f"{plugin['status']} on {plugin['node']}" if plugin["node"] else str(plugin["status"])


def _entries_or_problem(plugin: dict[str, Any]) -> str:
    entries = ", ".join(entry["id"] for entry in plugin["entries"])
    problem = f"({plugin['problem']['message']})" if plugin["problem"] else ""
    return f"{entries} {problem}".strip()


def _print_origin(origin: dict[str, Any] | None) -> None:
    for label, key in [("From", "source"), ("Revision", "revision"), ("SHA-256", "sha256")]:
        if origin and origin[key]:
            print_text(f"{label}: {origin[key]}")


def _print_entries(plugin: dict[str, Any]) -> None:
    for entry in plugin["entries"]:
        print_text(f"\n{entry['id']}: {entry['description'] or entry['name']}")
        schema = entry["input_schema"]
        for name, field in properties_of(schema).items():
            notes = [" or ".join(sorted(allowed_types(field))) or "any"]
            if isinstance(required := schema.get("required"), list) and name in required:
                notes.append("required")
            if "default" in field:
                notes.append(f"default {json.dumps(field['default'], ensure_ascii=False)}")
            print_text(f"  {name} ({', '.join(notes)})  {field.get('description', '')}".rstrip())
