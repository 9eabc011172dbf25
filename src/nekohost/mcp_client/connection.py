"""The connection to one MCP server. One at a URL is made anew whenever it has been lost."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import httpx2
from mcp import Client, MCPError, types
from mcp.client.oauth import OAuthError
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from nekohost.mcp_client.server_entry import ServerEntry, Transport
from nekohost.mcp_client.transports import transport
from nekohost.support.tasks import Tasks, cancel_all, in_background
from nekohost.support.version import __version__

T = TypeVar("T")

OTHER_TRANSPORT_SECONDS = 10
RESUBSCRIBE_SECONDS = (1, 60)
"""The first pause, and the longest."""

_LIST_CHANGES = (types.ToolListChangedNotification, types.ResourceListChangedNotification)


class _Session:
    def __init__(self) -> None:
        self.client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self.ended = asyncio.Event()
        self.requests = 0


class Connection:
    """`on_changed` is called when the server's lists may have changed, `on_lost` when it goes."""

    def __init__(
        self,
        entry: ServerEntry,
        auth: httpx2.Auth | None,
        on_changed: Callable[[], object],
        on_lost: Callable[[BaseException], object],
    ) -> None:
        self._entry = entry
        self._auth = auth
        self._on_changed = on_changed
        self._on_lost = on_lost
        self._transports = entry.transports
        self._session: _Session | None = None
        self._has_connected = False
        self._connecting = asyncio.Lock()
        self._tasks = Tasks()

    async def request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        """A server that has forgotten the session has not acted on it, so it is sent once more."""
        try:
            return await self._request(send)
        except SessionNotFoundError:
            return await self._request(send)

    async def close(self) -> None:
        self._session = None
        await cancel_all(self._tasks)

    async def _request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        async with self._connecting:
            session = self._session = self._session or await self._connect()
        session.requests += 1
        try:
            return await send(session.client.result())
        except (SessionNotFoundError, ConnectionClosedError):
            if self._session is session and not self._entry.command:
                self._session = None
            raise
        finally:
            session.requests -= 1  # Each of the others needs its own answer before it may retry.
            if self._session is not session and not session.requests:
                session.ended.set()

    async def _connect(self) -> _Session:
        likeliest, *others = self._transports
        try:
            return await self._open(likeliest)
        except Exception as error:
            if others and not isinstance(cause_of(error), OAuthError | httpx2.TransportError):
                try:
                    async with asyncio.timeout(OTHER_TRANSPORT_SECONDS):
                        return await self._open(others[0])
                except Exception as other:  # noqa: BLE001 - the server is another program
                    error = other if isinstance(cause_of(other), OAuthError) else error
            raise error

    async def _open(self, kind: Transport) -> _Session:
        session = _Session()
        holding = self._tasks.spawn(self._hold(session, kind))
        try:
            await session.client
        except asyncio.CancelledError:
            holding.cancel()
            raise
        if self._has_connected:
            self._on_changed()
        self._transports, self._has_connected = [kind], True
        return session

    async def _hold(self, session: _Session, kind: Transport) -> None:
        """One task enters and leaves the client, as its cancel scopes require."""
        client = Client(
            transport(self._entry, kind, self._auth, session.ended.set),
            client_info=types.Implementation(name="nekohost", version=__version__),
            message_handler=self._on_message,
            cache=None,
        )
        cause: Exception = ConnectionError("it closed the connection")
        try:
            async with client, in_background(self._subscribe(client)):
                session.client.set_result(client)
                await session.ended.wait()
        except Exception as error:  # noqa: BLE001 - the server is another program
            cause = error
        if not session.client.done():
            session.client.set_exception(cause)
        elif self._session is session:
            self._session = None
            self._on_lost(cause)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, _LIST_CHANGES):
            self._on_changed()

    async def _subscribe(self, client: Client) -> None:
        """In the newer versions of MCP, a server tells of changes only when asked."""
        offers = client.server_capabilities
        tools = bool(offers.tools and offers.tools.list_changed)
        resources = bool(offers.resources and offers.resources.list_changed)
        pause, longest = RESUBSCRIBE_SECONDS
        while client.protocol_version in MODERN_PROTOCOL_VERSIONS and (tools or resources):
            listening = client.listen(tools_list_changed=tools, resources_list_changed=resources)
            with suppress(MCPError, OAuthError, SubscriptionLost, TimeoutError):
                async with listening as changes:
                    self._on_changed()  # The last listing came before this subscription.
                    async for _ in changes:
                        self._on_changed()
            await asyncio.sleep(pause)
            pause = min(2 * pause, longest)


def cause_of(error: BaseException) -> BaseException:
    """The error that the SDK's task groups and transports have wrapped."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    is_wrapper = isinstance(error, ConnectionClosedError)
    return error.__cause__ if is_wrapper and error.__cause__ else error
