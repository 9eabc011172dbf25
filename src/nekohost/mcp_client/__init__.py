"""MCP servers as plugins. `folders` is the host's side, and `bridge` runs in each one's worker."""

from nekohost.support.layout import Layout


def identity_of(layout: Layout) -> str:
    """How a host's MCP server describes itself, so that the host never bridges to itself."""
    return f"The plugins in {layout.root}"
