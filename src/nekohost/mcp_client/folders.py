"""A generated plugin folder for each server in an `mcpServers` file.

A manifest holds only the file's path and the server's name. Commands, URLs and secrets stay in
the file, which the bridge reads as it starts.
"""

import hashlib
import re
from pathlib import Path

from nekohost.host.manifest import MANIFEST_NAME
from nekohost.mcp_client import identity_of
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text, write_atomically
from nekohost.support.layout import Layout
from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json

START_SECONDS = 120
"""`npx` and `uvx` may first download the server."""


def write_folders(layout: Layout, servers_file: Path | None) -> list[Path]:
    """Without `servers_file`, the data folder's own is read if it exists."""
    path = servers_file.expanduser().resolve() if servers_file else layout.own / "mcp.json"
    if servers_file is None and not path.exists():
        return []
    import tomlkit  # Slow, and most hosts have no such file.

    folders: list[Path] = []
    for name, server in _read_servers(path).items():
        if isinstance(server, dict) and server.get("disabled") is True:
            continue
        folder = layout.mcp_plugins / _plugin_id(name)
        manifest = {
            "plugin": {
                "id": folder.name,
                "name": name,
                "description": "An MCP server",
                "entry": "nekohost.mcp_client.bridge:Bridge",
            },
            "plugin_runtime": {"timeout": START_SECONDS, "startup_failure": "fail"},
            "mcp": {"file": str(path), "server": name, "host": identity_of(layout)},
        }
        write_atomically(folder / MANIFEST_NAME, tomlkit.dumps(manifest).encode())
        folders.append(folder)
    return folders


def _read_servers(path: Path) -> Table:
    try:
        document = from_json(read_text(path))
    except UNENCODABLE as error:
        raise HostError(Code.INVALID_FILE, f"{path} is not valid JSON: {error}.") from error
    servers = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        form = '{"mcpServers": {"name": {"command": "..."}}}'
        raise HostError(Code.INVALID_FILE, f"{path} must have the form {form}.")
    return servers


def _plugin_id(name: str) -> str:
    if re.fullmatch(r"[a-z0-9_-]{0,63}[a-z0-9]", name):
        return f"mcp_{name}"
    readable = re.sub(r"[^a-z0-9]+", "_", name.lower())[:32]
    return f"mcp_{readable}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
