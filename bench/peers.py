"""What nekohost is measured beside: the socket floor, the official MCP SDK, and FastMCP."""

import asyncio
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import aiohttp
import msgspec
from mcp import Client, StdioServerParameters

from bench.measure import Operation
from bench.processes import fetch_json, free_port, running, until_listening

SERVERS = str(Path(__file__).with_name("peer_servers.py"))
ARGS = {"text": "hello"}


class _FloorClient(asyncio.Protocol):
    def __init__(self) -> None:
        self.waiting: deque[asyncio.Future[object]] = deque()
        self.buffer = b""

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        while self.buffer and len(self.buffer) > (size := self.buffer[0]):
            body, self.buffer = self.buffer[1 : 1 + size], self.buffer[1 + size :]
            self.waiting.popleft().set_result(msgspec.msgpack.decode(body))


@asynccontextmanager
async def floor() -> AsyncIterator[Operation]:
    """A MessagePack ping-pong between two uvloop processes, with no features at all."""
    loop = asyncio.get_running_loop()
    ours, theirs = socket.socketpair()
    with (
        theirs,
        running(sys.executable, SERVERS, "floor", theirs.fileno(), pass_fds=[theirs.fileno()]),
    ):
        transport, client = await loop.create_connection(_FloorClient, sock=ours)

        async def ping() -> object:
            client.waiting.append(reply := loop.create_future())
            body = msgspec.msgpack.encode(ARGS)
            transport.write(bytes([len(body)]) + body)
            return await reply

        yield ping
        transport.close()


@asynccontextmanager
async def bare_relay() -> AsyncIterator[Operation]:
    """The floor of a call over HTTP that another process answers."""
    port = free_port()
    with running(sys.executable, "-m", "bench.peer_servers", "relay", port):
        await until_listening(port)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:
            yield partial(fetch_json, http, "POST", "/", ARGS)


@asynccontextmanager
async def mcp_stdio(library: str = "mcp") -> AsyncIterator[Operation]:
    async with Client(
        StdioServerParameters(command=sys.executable, args=[SERVERS, library])
    ) as client:
        yield _echo(client)


@asynccontextmanager
async def mcp_http(library: str = "mcp") -> AsyncIterator[Operation]:
    port = free_port()
    with running(sys.executable, SERVERS, library, port, stderr=subprocess.DEVNULL):
        await until_listening(port)
        async with Client(f"http://127.0.0.1:{port}/mcp") as client:
            yield _echo(client)


def _echo(client: Client) -> Operation:
    async def call(tool: str = "echo", args: dict[str, object] = ARGS) -> None:
        assert not (await client.call_tool(tool, args)).is_error

    return call
