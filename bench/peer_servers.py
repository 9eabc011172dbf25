"""`peer_servers.py floor FD`, `relay PORT` or `mcp|fastmcp [PORT]`: an echo server of that kind."""

import asyncio
import socket
import sys
import tempfile
from functools import cache, partial
from pathlib import Path


def serve_floor(descriptor: int) -> None:
    import msgspec
    import uvloop

    class Echo(asyncio.Protocol):
        buffer = b""

        def connection_made(self, transport):
            self.transport = transport

        def connection_lost(self, error):
            loop.stop()

        def data_received(self, data):
            self.buffer += data
            while self.buffer and len(self.buffer) > (size := self.buffer[0]):
                request, self.buffer = self.buffer[1 : 1 + size], self.buffer[1 + size :]
                reply = msgspec.msgpack.encode(msgspec.msgpack.decode(request))
                self.transport.write(bytes([len(reply)]) + reply)

    loop = uvloop.new_event_loop()
    loop.run_until_complete(loop.create_connection(Echo, sock=socket.socket(fileno=descriptor)))
    loop.run_forever()


def serve_relay(port: int) -> None:
    """Uvicorn with the host's own settings, which passes each request on to the floor."""
    import uvicorn
    import uvloop

    from bench.peers import floor
    from nekohost.server.protocol import Protocol
    from nekohost.server.unread_replies import UnreadReplies

    async def app(ping, scope, receive, send):
        body = b'{"data":%b}' % (await receive())["body"]
        await ping()
        headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def serve():
        off = dict.fromkeys(("access_log", "proxy_headers", "server_header", "date_header"), False)
        http = partial(Protocol, UnreadReplies(Path(tempfile.gettempdir())))
        options = {"http": http, "interface": "asgi3", "lifespan": "off", "log_config": None}
        async with floor() as ping:
            config = uvicorn.Config(partial(app, ping), port=port, **options, **off)
            await uvicorn.Server(config).serve()

    uvloop.run(serve())


async def echo(text: str) -> dict[str, str]:
    """Give the text back."""
    return {"text": text}


@cache
def table(size: int) -> list[dict[str, object]]:
    """About `size` bytes of JSON."""
    return [{"title": "A result " * 8, "score": 0.5, "id": n} for n in range(size // 108)]


async def rows(size: int) -> list[dict[str, object]]:
    return table(size)


def serve_mcp(port: int | None = None) -> None:
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("echo", log_level="WARNING")
    server.tool()(echo)
    server.tool()(rows)
    if port:
        server.run("streamable-http", port=port, json_response=True)
    else:
        server.run()


def serve_fastmcp(port: int | None = None) -> None:
    from fastmcp import FastMCP

    server = FastMCP("echo")
    server.tool(echo)
    http = {"transport": "http", "port": port, "json_response": True} if port else {}
    server.run(show_banner=False, log_level="WARNING", **http)


if __name__ == "__main__":
    servers = {
        "floor": serve_floor,
        "relay": serve_relay,
        "mcp": serve_mcp,
        "fastmcp": serve_fastmcp,
    }
    servers[sys.argv[1]](*map(int, sys.argv[2:]))
