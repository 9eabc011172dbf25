"""`nekohost open`."""

import argparse

from nekohost.cli.parsing import Commands


def register(commands: Commands) -> None:
    command = commands.add(
        "open",
        run,
        "Open the running host's manager in a browser, signed in.",
        "It also prints a link for another browser, which works once, within ten minutes.",
    )
    command.add_argument("--no-browser", action="store_true", help="only print the link")


def run(arguments: argparse.Namespace) -> None:
    print(f"Sign in at {sign_in_link(arguments.data, public=True)}", flush=True)
    if not arguments.no_browser:
        open_browser(arguments.data)


def sign_in_link(data: str | None, *, public: bool = False) -> str:
    """It holds a code that works once, since others may see a link, in a command line above all."""
    from nekohost.cli.client import Client
    from nekohost.support.layout import Layout

    link = Client.require(Layout(data)).request("POST", "/api/sign-in-links")
    return str((public and link.get("public_url")) or link["url"])


def open_browser(data: str | None) -> None:
    import webbrowser

    webbrowser.open(sign_in_link(data))
