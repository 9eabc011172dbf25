"""A generated plugin folder for each MCP server.

A manifest holds only paths and the server's name. Commands, URLs and secrets stay in the file of
servers, which the plugin reads as it starts.
"""

import hashlib
import re
from pathlib import Path

from nekohost.host.manifest import MANIFEST_NAME
from nekohost.mcp_client import identity_of
from nekohost.support.files import write_atomically
from nekohost.support.layout import Layout

START_SECONDS = 120
"""`npx` and `uvx` may first download the server."""


def plugin_id_of(name: str) -> str:
    if re.fullmatch(r"[a-z0-9_-]{0,63}[a-z0-9]", name):
        return f"mcp_{name}"
    readable = re.sub(r"[^a-z0-9]+", "_", name.lower())[:32]
    return f"mcp_{readable}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def sign_in_folder(layout: Layout, name: str) -> Path:
    """Not in the plugin's folder or storage, which others may be allowed to read."""
    return layout.own / "mcp-sign-ins" / plugin_id_of(name)


def write_folder(layout: Layout, servers_file: Path, name: str) -> Path:
    import tomlkit  # Slow, and most hosts have no server.

    folder = layout.mcp_plugins / plugin_id_of(name)
    manifest = {
        "plugin": {
            "id": folder.name,
            "name": name,
            "description": "An MCP server",
            "entry": "nekohost.mcp_client.server_plugin:ServerPlugin",
        },
        "plugin_runtime": {"timeout": START_SECONDS, "startup_failure": "fail"},
        "mcp": {
            "file": str(servers_file),
            "server": name,
            "host": identity_of(layout),
            "sign_in": str(sign_in_folder(layout, name)),
        },
    }
    write_atomically(folder / MANIFEST_NAME, tomlkit.dumps(manifest).encode())
    return folder
