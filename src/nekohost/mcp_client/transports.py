"""From a server's entry to one of the SDK's transports."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from nekohost.mcp_client.server_entry import ServerEntry, Transport
from nekohost.wire.limits import MAX_FRAME_BYTES


@asynccontextmanager
async def transport(
    entry: ServerEntry, kind: Transport, auth: httpx2.Auth | None, on_closed: Callable[[], object]
) -> AsyncIterator[Any]:
    """The SDK's own, except that it tells when the server goes, without waiting for a call."""
    async with AsyncExitStack() as stack:
        incoming, outgoing = await _open(entry, kind, auth, stack)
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


async def _open(
    entry: ServerEntry, kind: Transport, auth: httpx2.Auth | None, stack: AsyncExitStack
) -> Any:
    if kind == "stdio":
        process = StdioServerParameters(
            command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd or None
        )
        try:
            return await stack.enter_async_context(stdio_client(process))
        except FileNotFoundError:
            if entry.cwd and not Path(entry.cwd).is_dir():
                raise ValueError("its working folder does not exist") from None
            raise ValueError(
                "its command is not found. Install it, or give its full path"
            ) from None
    if kind == "sse":
        return await stack.enter_async_context(
            sse_client(entry.url, entry.headers, auth=auth, max_sse_event_size=MAX_FRAME_BYTES)
        )
    http = await stack.enter_async_context(create_mcp_http_client(entry.headers, auth=auth))
    http.event_hooks["response"].append(_recognize_lost_session)
    if auth is None:
        http.event_hooks["response"].append(_explain_refusal)
    return await stack.enter_async_context(
        streamable_http_client(
            entry.url,
            http_client=http,
            max_sse_event_size=MAX_FRAME_BYTES,
            keep_open_on_network_error=True,
        )
    )


async def _explain_refusal(response: httpx2.Response) -> None:
    """The SDK would say only that there was an error."""
    if response.status_code == 401:
        raise httpx2.TransportError("it refused the authorization that it was sent (HTTP 401)")


async def _recognize_lost_session(response: httpx2.Response) -> None:
    """MCP asks for a 404, but many servers answer a session that they do not know with a 400."""
    if response.status_code == 400 and MCP_SESSION_ID in response.request.headers:
        response.status_code = 404
