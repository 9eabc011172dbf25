"""An MCP server made with the official SDK, for nekohost to run as a plugin."""

import os
import sys

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("sample")


@server.tool()
async def add(a: int, b: int, ctx: Context) -> int:
    """Add two numbers"""
    await ctx.report_progress(1, 4, "adding")
    return a + b


@server.tool()
def unusable(limit: int = 10**30) -> None:
    """Its schema has a number that a plugin's may not."""


@server.tool()
def whoami() -> dict[str, object]:
    return {"pid": os.getpid(), "has_secret": os.environ.get("SECRET") == "hunter2-secret"}


@server.tool(
    annotations=ToolAnnotations(read_only_hint=True, destructive_hint=True, open_world_hint=False)
)
def refuse() -> str:
    raise ToolError(f"the key {os.environ['SECRET']} is wrong")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def picture(path: str):
    return ["a picture", Image(path)]


@server.tool()
async def grow(ctx: Context) -> None:
    server.add_tool(lambda: "new", name="grown")
    await ctx.notify_tools_changed()


@server.resource("notes://today")
def today() -> str:
    return "猫"


@server.resource("bytes://{count}")
def zeros(count: int) -> bytes:
    return bytes(count)


if __name__ == "__main__":
    print("sample is up", file=sys.stderr)
    server.run()
