"""`nekohost token`. It uses the running host if there is one."""

import argparse
import sys
from functools import partial
from typing import Any

from nekohost.cli.client import Client, segment
from nekohost.cli.parsing import Commands
from nekohost.cli.terminal import local_time
from nekohost.support.layout import Layout


def register(commands: Commands) -> None:
    command = commands.add(
        "token",
        lambda arguments: run(command, arguments),
        "Create, list or revoke tokens for scripts and MCP clients.",
        "Such a token can call the plugins that you name, and cannot manage the host.",
    )
    add = command.add_argument
    add("action", choices=["create", "list", "revoke"])
    add("name", nargs="?", metavar="NAME", help="who uses it, as the run history will show")
    add(
        "--plugins",
        type=_ids,
        action="extend",
        metavar="A,B",
        help="the ids of the plugins that it may call",
    )
    add("--all-plugins", action="store_true", help="let it call every plugin, later ones too")


def run(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    action, name, layout = arguments.action, arguments.name, Layout(arguments.data)
    choices = (arguments.plugins is not None) + arguments.all_plugins
    if (name is None) != (action == "list"):
        parser.error(f"{action} needs a NAME" if name is None else "list takes no NAME")
    if action == "create" and choices != 1:
        parser.error("create needs either --plugins A,B or --all-plugins")
    if action != "create" and choices:
        parser.error("only create takes --plugins or --all-plugins")

    client = Client.find(layout)
    ask = partial(_ask_host, client) if client else partial(_ask_folder, layout)
    reply = ask(action, name, arguments.plugins)
    if action == "list":
        _print_tokens(reply["tokens"])
    elif action == "revoke":
        print(f"The token {name!r} is revoked.")
    else:
        print(reply["secret"], flush=True)
        notes = [f"It may call {_reach(reply['token'])}. Copy it now: it is not shown again."]
        notes += (f"There is no plugin {each!r} yet." for each in reply.get("unknown_plugins", ()))
        print(*notes, sep="\n", file=sys.stderr)


def _ids(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _ask_host(client: Client, action: str, name: str, plugins: list[str] | None) -> Any:
    if action == "create":
        return client.request("POST", "/api/tokens", {"name": name, "plugins": plugins})
    if action == "revoke":
        return client.request("DELETE", f"/api/tokens/{segment(name)}")
    return client.request("GET", "/api/tokens")


def _ask_folder(layout: Layout, action: str, name: str, plugins: list[str] | None) -> Any:
    from nekohost.cli.idle_host import idle_host
    from nekohost.cli.running import run_async
    from nekohost.server.tokens import Tokens
    from nekohost.wire.values import plain

    async def ask() -> object:
        async with idle_host(layout):
            tokens = Tokens(layout)
            if action == "create":
                token, secret = await tokens.create(name, plugins)
                return {"token": token, "secret": secret}
            return await tokens.revoke(name) if action == "revoke" else {"tokens": tokens.all()}

    return plain(run_async(ask()))


def _print_tokens(tokens: list[dict[str, Any]]) -> None:
    if not tokens:
        print("There are no named tokens. Add one with `nekohost token create NAME --plugins A,B`.")
        return
    width = max(len("NAME"), *(len(token["name"]) for token in tokens))
    print(f"{'NAME':{width}}  {'CREATED':19}  MAY CALL")
    for token in tokens:
        created = local_time(token["created_at"])
        print(f"{token['name']:{width}}  {created}  {_reach(token)}")


def _reach(token: dict[str, Any]) -> str:
    plugins = "every plugin" if token["plugins"] is None else ", ".join(token["plugins"])
    return f"{plugins}, as the bridge to N.E.K.O" if token["bridge"] else plugins
