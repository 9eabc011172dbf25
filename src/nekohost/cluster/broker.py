"""The connection to NATS. The client does the reconnecting; this says when it may be used."""

import asyncio
import logging
import secrets
import ssl
from collections import Counter
from contextlib import suppress
from typing import NoReturn, Self

from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.errors import SecureConnWantedError

from nekohost.cluster.access import AUTHORITY_VARIABLE, ENCODING_ADVICE, RECONNECT_SECONDS, Access
from nekohost.support.errors import Code, HostError
from nekohost.support.signals import Signal

logger = logging.getLogger(__name__)

FAILURES = (NatsError, OSError)
"""What the client raises when the server, or the way to it, fails."""
_HEADROOM_BYTES = 512
_CLOSE_SECONDS = 1


class Broker:
    """Entering it makes one attempt to connect, and raises `HostError` if that is refused.

    A server that is merely out of reach is tried for as long as the block lasts.
    """

    def __init__(self, url: str, name: str) -> None:
        self.client = Client()
        self.id = secrets.token_hex(6)
        self.heard: Counter[str] = Counter()
        """How many messages have come from each other broker, by its id."""
        self.disconnected: Signal[None] = Signal()
        self._access = Access(url)
        self._name = name
        self._usable = asyncio.Event()
        self._tried = asyncio.Event()
        self._refusal: asyncio.Future[HostError] = asyncio.get_running_loop().create_future()
        self._has_connected = False
        self._has_warned = False

    async def __aenter__(self) -> Self:
        self._connecting = asyncio.create_task(self._connect())
        try:
            await self._tried.wait()
            if self._refusal.done():
                await self.refused()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._has_warned = True
        self._connecting.cancel()
        with suppress(*FAILURES):  # In a partition, what is unsent would keep it open.
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self.client.close()

    @property
    def is_usable(self) -> bool:
        return self._usable.is_set() and self.client.is_connected

    @property
    def max_bytes(self) -> int:
        """The most that one message can carry, besides its headers."""
        return self.client.max_payload - _HEADROOM_BYTES

    async def usable(self) -> None:
        await self._usable.wait()

    async def refused(self) -> NoReturn:
        """Wait until trying again has become pointless, and raise the reason."""
        raise await asyncio.shield(self._refusal)

    def note_traffic(self, sender: str) -> None:
        """A message has arrived, so a ping that is late is only waiting behind others."""
        self.heard[sender] += 1
        self.client._pings_outstanding = 0  # The client itself counts nothing but pongs.

    async def _connect(self) -> None:
        await self.client.connect(
            **self._access.options,
            name=self._name,
            max_reconnect_attempts=-1,
            reconnect_time_wait=RECONNECT_SECONDS,  # type: ignore[arg-type]
            ping_interval=1,
            max_outstanding_pings=3,
            error_cb=self._on_error,
            disconnected_cb=self._on_disconnected,
            reconnected_cb=self._on_connected,
            closed_cb=self._on_closed,
        )
        await self._on_connected()

    async def _on_connected(self) -> None:
        # The client has no public view of what the server said of itself.
        if not self.client._server_info.get("auth_required"):
            self._refuse(
                "asks for no credentials, so anyone who reaches it could run your plugins. "
                "Start it with `--auth SECRET`, and use nats://SECRET@host:port"
            )
            return
        if self._has_warned:
            logger.warning("NATS at %s is reached.", self._access.address)
        self._has_connected, self._has_warned = True, False
        self._usable.set()
        self._tried.set()

    async def _on_disconnected(self) -> None:
        self._usable.clear()
        self.disconnected.emit(None)

    async def _on_closed(self) -> None:
        self._refuse(f"has closed the connection for good: {self.client.last_error}")

    async def _on_error(self, error: Exception) -> None:
        if not self._has_connected and (reason := _lasting_fault(error)):
            self._refuse(reason)
        elif self.client.is_connected:
            logger.warning("NATS at %s: %s", self._access.address, error)
        elif not self._has_warned:
            self._has_warned = True
            cause = str(error) or "no answer"
            logger.warning(
                "NATS at %s is out of reach (%s). Retrying.", self._access.address, cause
            )
        self._tried.set()

    def _refuse(self, reason: str) -> None:
        if not self._refusal.done():
            message = f"The NATS server at {self._access.address} {reason}."
            self._refusal.set_result(HostError(Code.UNAUTHORIZED, message))
        self._tried.set()


def _lasting_fault(error: Exception) -> str | None:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"has a certificate that is not trusted ({error.verify_message}). "
            f"Use tls:// and a name that it lists, and set {AUTHORITY_VARIABLE} to its signer"
        )
    if isinstance(error, SecureConnWantedError):
        return "does not offer TLS. Start it with --tls, --tlscert and --tlskey"
    if "authorization violation" in str(error).lower():
        return (
            "refuses the credentials. Check the secret in the URL, or the credentials file. "
            + ENCODING_ADVICE
        )
    return None
