"""MCP servers as plugins. `servers` is the host's side, and `server_plugin` runs in each worker."""

from nekohost.support.layout import Layout


def identity_of(layout: Layout) -> str:
    """How a host's MCP server describes itself, so that the host never connects to itself."""
    return f"The plugins in {layout.root}"
