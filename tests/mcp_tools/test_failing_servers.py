"""Servers that fail at an awkward moment."""

import asyncio

from mcp.server.mcpserver import Context
from starlette.responses import Response

from mcp_tools.web_server import WebServer
from support import serve, wait_for


class LeavingServer(WebServer):
    """Its tool `leave` says that the tools have changed, and again while they are being listed."""

    is_gone = is_being_listed = has_left = False

    def _build(self):
        app = super()._build()

        @self.tools.tool()
        async def leave(ctx: Context) -> None:
            self.is_gone = True
            await ctx.session.send_tool_list_changed()
            while not self.is_being_listed:
                await asyncio.sleep(0.01)
            await ctx.session.send_tool_list_changed()

        return app

    async def _app(self, scope, receive, send):
        if not (self.is_gone and scope["type"] == "http"):
            return await super()._app(scope, receive, send)
        self.is_being_listed = True
        while not self.has_left:
            await asyncio.sleep(0.01)
        return await Response(status_code=404)(scope, receive, send)


def test_a_server_that_goes_while_it_is_listed_is_not_asked_without_end(tmp_path):
    def failed_listings():
        log = tmp_path / "logs" / "plugin" / "mcp_leaves.log"
        return log.read_text("utf-8").count("could not be listed") if log.exists() else 0

    with LeavingServer() as web, serve(tmp_path) as server:
        item = {"name": "leaves", "entry": {"type": "http", "url": web.url}}
        server.http.post("/api/mcp-servers", json=item).raise_for_status()
        assert server.call("mcp_leaves", "leave")["success"]
        web.has_left = True
        wait_for(failed_listings)
        for _ in range(5):
            assert not server.call("mcp_leaves", "count")["success"]
        web.is_gone = False
        assert server.call("mcp_leaves", "count")["success"]
        assert failed_listings() <= 2
