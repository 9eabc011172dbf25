"""On a node: one plugin's link to the host, which is opened again whenever it is lost."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NoReturn

from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from nekohost.cluster.broker import FAILURES, Broker
from nekohost.cluster.channel import Channel
from nekohost.cluster.greeting import greet_host
from nekohost.cluster.messages import Claim, Confirmed, JoinQueue
from nekohost.cluster.outbox import Outbox
from nekohost.support.errors import Code, HostError
from nekohost.support.version import __version__
from nekohost.wire.messages import Notice, R, Request

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 0.25


class Uplink:
    def __init__(
        self,
        broker: Broker,
        plugin_id: str,
        outbox: Outbox,
        on_request: Callable[[Any], Awaitable[object]],
        on_notice: Callable[[Any], object],
    ) -> None:
        self._outbox = outbox
        self.claimant = secrets.token_hex(12)
        self.host_id = ""
        """Of the host that was last reached."""
        self._broker = broker
        self._plugin_id = plugin_id
        self._on_request = on_request
        self._on_notice = on_notice
        self._joined = asyncio.Event()
        self._queues: asyncio.Queue[str] = asyncio.Queue()

    async def run(
        self, claim: Callable[[], Awaitable[Claim]], on_joined: Callable[[], None]
    ) -> NoReturn:
        """Raises `HostError` once the host refuses the plugin."""
        while True:
            await self._broker.usable()
            with suppress(*FAILURES):
                await self._use_one_channel(claim, on_joined)
            await asyncio.sleep(_RETRY_SECONDS)

    async def joined(self) -> None:
        await self._joined.wait()

    def notify(self, notice: Notice) -> None:
        """For what is told afresh on each channel. The rest belongs in the outbox."""
        if channel := self._outbox.channel:
            channel.peer.notify(notice)

    async def request(self, request: Request[R]) -> R:
        if channel := self._outbox.channel:
            return await channel.peer.request(request)
        raise HostError(
            Code.NOT_READY, "This plugin's node cannot reach the host. Try again later."
        )

    async def request_with_retry(self, request: Callable[[], Request[R]]) -> R:
        """Ask on one channel after another. Only for what may safely be done twice."""
        while True:
            await self.joined()
            channel = self._outbox.channel
            try:
                return await self.request(request())
            except HostError:
                if channel and channel is self._outbox.channel:
                    raise

    async def _use_one_channel(
        self, claim: Callable[[], Awaitable[Claim]], on_joined: Callable[[], None]
    ) -> None:
        channel = Channel(self._broker, self._on_request, self._route_notice)
        await channel.listen()
        try:
            if host := await greet_host(self._broker, channel.inbox):
                if host.version != __version__:
                    versions = f"The host is nekohost {host.version} and this node {__version__}."
                    raise HostError(Code.CONFLICT, f"{versions} Install the same version on both.")
                await self._converse(channel, host.inbox, await claim(), on_joined)
        finally:
            await channel.close()

    async def _converse(
        self, channel: Channel, host_inbox: str, claim: Claim, on_joined: Callable[[], None]
    ) -> None:
        async def take_part() -> None:
            welcome = await channel.peer.request(claim)
            self.host_id = welcome.host_id
            self._outbox.resume(channel, welcome.heard)
            self._joined.set()
            on_joined()
            await self._outbox.keep_confirming()

        self._queues = asyncio.Queue()
        sharing = asyncio.create_task(self._share_calls())
        taking_part = asyncio.create_task(take_part())
        taking_part.add_done_callback(lambda _: channel.end("the claim was refused"))
        try:
            reason = await channel.run(host_inbox)
            if taking_part.done():
                taking_part.result()
            if self._joined.is_set():
                logger.warning("%s has lost the host: %s. Retrying.", self._plugin_id, reason)
        finally:
            taking_part.cancel()
            sharing.cancel()
            self._outbox.suspend()
            self._joined.clear()
            message = "This plugin's node lost the host, which may have done what was asked."
            channel.peer.close(HostError(Code.NOT_READY, message))

    def _route_notice(self, notice: Notice) -> None:
        if isinstance(notice, JoinQueue):
            self._queues.put_nowait(notice.subject)
        elif isinstance(notice, Confirmed):
            self._outbox.release(notice.count)
        else:
            self._on_notice(notice)

    async def _share_calls(self) -> None:
        async def volunteer(message: Msg) -> None:
            await message.respond(self.claimant.encode())

        subscription: Subscription | None = None
        with suppress(*FAILURES):
            try:
                while subject := await self._queues.get():
                    former = subscription
                    subscription = await self._broker.client.subscribe(
                        subject, "replicas", volunteer
                    )
                    if former:
                        await former.unsubscribe()
            finally:
                if subscription:
                    await subscription.unsubscribe()
