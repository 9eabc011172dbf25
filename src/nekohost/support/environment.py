"""The environment variables that the host's child processes get."""

import os


def environment_for_children() -> dict[str, str]:
    """The host's environment without nekohost's own variables, which hold its secrets."""
    return {name: value for name, value in os.environ.items() if not name.startswith("NEKOHOST_")}
