"""From one server's entry in an `mcpServers` file to a transport."""

import json
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

import anyio
import msgspec
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from nekohost.wire.limits import MAX_FRAME_BYTES

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")
_SHORTEST_SECRET = 6


class ServerEntry(msgspec.Struct):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str | int | float] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}

    def without_secrets(self, text: str) -> str:
        """Errors tend to quote the URL or a header, and other plugins can read them."""
        values = [*self.env.values(), *self.headers.values()]
        words = [word for value in self.headers.values() for word in value.split()[1:]]
        query = [pair.partition("=")[2] for pair in self.url.partition("?")[2].split("&")]
        secrets = map(str, [self.url, *values, *words, *query, *map(unquote, query)])
        for secret in sorted(secrets, key=len, reverse=True):  # One may hold another.
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text


def read_entry(path: Path, name: str) -> ServerEntry:
    """Raises `ValueError`, which names the file and the server."""
    try:
        servers = json.loads(path.read_text("utf-8-sig"))["mcpServers"]
        entry = msgspec.convert(_expanded(servers[name]), ServerEntry)
    except KeyError as error:
        raise ValueError(f"{path} no longer has {error}.") from None
    except ValueError as error:
        raise ValueError(f"{path}: mcpServers.{name}: {error}.") from None
    if not (entry.command or entry.url):
        raise ValueError(f"{path}: mcpServers.{name} needs a command or a url.")
    return entry


@asynccontextmanager
async def transport(entry: ServerEntry, on_closed: Callable[[], object]) -> AsyncIterator[Any]:
    """The SDK's own, except that it tells when the server goes, without waiting for a call."""
    async with AsyncExitStack() as stack:
        incoming, outgoing = await _open(entry, stack)
        sender, relayed = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    await sender.send(message)
            on_closed()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(relay)
            yield relayed, outgoing
            tasks.cancel_scope.cancel()


async def _open(entry: ServerEntry, stack: AsyncExitStack) -> Any:
    if entry.command:
        env = {name: str(value) for name, value in entry.env.items()}
        process = StdioServerParameters(
            command=entry.command, args=entry.args, env=env, cwd=entry.cwd
        )
        return await stack.enter_async_context(stdio_client(process))
    if entry.type == "sse":
        return await stack.enter_async_context(
            sse_client(entry.url, entry.headers, max_sse_event_size=MAX_FRAME_BYTES)
        )
    http = await stack.enter_async_context(create_mcp_http_client(entry.headers))
    return await stack.enter_async_context(
        streamable_http_client(entry.url, http_client=http, max_sse_event_size=MAX_FRAME_BYTES)
    )


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(reference: re.Match[str]) -> str:
    if reference[1] not in os.environ:
        raise ValueError(f"the environment variable {reference[1]} is not set")
    return os.environ[reference[1]]
