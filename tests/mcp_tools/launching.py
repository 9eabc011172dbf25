"""Having the official client start `nekohost mcp`."""

import os

from mcp import StdioServerParameters

from support import cli_command


def over_stdio(data, *arguments):
    command, *args = cli_command("mcp", "--port", 0, "--data", data, *arguments)
    # The client passes on few variables, and this one may be how Python finds nekohost.
    env = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    return StdioServerParameters(command=command, args=args, env=env)
