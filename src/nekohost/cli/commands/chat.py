"""`nekohost chat`."""

from nekohost.cli.parsing import Commands


def register(commands: Commands) -> None:
    pass
